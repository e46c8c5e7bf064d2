description: An EKS cluster with a managed node group, in the account's default VPC.
params:
  nodes: {type: integer, default: 2, minimum: 1}
  instanceType: {type: string, default: t3.medium}

locals:
  name: ${user}-${stage}
  trustEc2:
    Version: "2012-10-17"
    Statement:
      - Effect: Allow
        Action: sts:AssumeRole
        Principal: {Service: ec2.amazonaws.com}

lookups:
  vpc:
    function: aws:ec2:getVpc
    arguments: {default: true}
  subnets:
    function: aws:ec2:getSubnets
    arguments:
      filters:
        - name: vpc-id
          values: ["${lookups.vpc.id}"]

resources:
  node-role:
    type: aws:iam:Role
    properties:
      assumeRolePolicy: ${toJson(locals.trustEc2)}
  node-policies:
    type: aws:iam:RolePolicyAttachment
    forEach:
      policy: [AmazonEKSWorkerNodePolicy, AmazonEKS_CNI_Policy, AmazonEC2ContainerRegistryReadOnly]
    properties:
      role: ${resources.node-role.name}
      policyArn: arn:aws:iam::aws:policy/${each.policy}
  cluster:
    type: eks:index:Cluster
    properties:
      name: ${locals.name}
      vpcId: ${lookups.vpc.id}
      subnetIds: ${lookups.subnets.ids}
      authenticationMode: API_AND_CONFIG_MAP
      skipDefaultNodeGroup: true
      instanceRoles: ["${resources.node-role}"]
  nodes:
    type: eks:index:ManagedNodeGroup
    dependsOn: [node-policies]
    properties:
      cluster: ${resources.cluster}
      nodeRole: ${resources.node-role}
      instanceTypes: ["${params.instanceType}"]
      scalingConfig:
        minSize: 1
        desiredSize: ${params.nodes}
        maxSize: ${params.nodes * 2}
  coredns:
    type: aws:eks:Addon
    dependsOn: [nodes] # it is not healthy until a node runs it
    properties:
      clusterName: ${locals.name}
      addonName: coredns

outputs:
  name:
    value: ${locals.name}
    public: true
  kubeconfig:
    value: ${resources.cluster.kubeconfigJson}
    # What runs in the cluster is created after these, and deleted before them.
    dependsOn: [nodes, coredns]
