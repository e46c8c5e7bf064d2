description: What runs in the cluster comes after its nodes and DNS, and goes before them.
mocks:
  eks.lookups.vpc: {id: vpc-1}
  eks.lookups.subnets: {ids: [subnet-1, subnet-2]}
  eks.node-role: {name: nodes}
  eks.cluster: {kubeconfigJson: "{}"}
steps:
  - components: [eks, namespace]
    expect:
      sequence: [create eks.node-policies, create eks.nodes, create eks.coredns, create namespace.namespace]
      properties:
        eks.cluster: {vpcId: vpc-1, subnetIds: [subnet-1, subnet-2]}

  - components: [{eks: {nodes: 3}}, namespace]
    expect:
      changes: {eks.nodes: update}
      properties:
        eks.nodes: {scalingConfig: {minSize: 1, desiredSize: 3, maxSize: 6}}

  - components: []
    expect:
      sequence: [delete namespace.namespace, delete eks.coredns, delete eks.nodes, delete eks.cluster]
