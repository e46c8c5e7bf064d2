name: eks
stages: [dev]
vars: {region: eu-central-1}

providers:
  aws:
    version: 7.14.0
    config:
      region: ${vars.region}
  eks:
    version: 4.2.0
  cluster:
    package: kubernetes
    version: 4.19.0
    config:
      kubeconfig: ${components.eks.kubeconfig}

# Both reach resources that eks:index:Cluster creates for itself.
patches:
  # Managed add-ons take the place of the ones that EKS would install unasked.
  - match: {type: aws:eks:Cluster}
    set: {bootstrapSelfManagedAddons: false}
  # EKS adds the roles of managed node groups to this key. Do not take them out again.
  - match:
      type: kubernetes:core/v1:ConfigMap
      properties: {metadata.name: aws-auth, metadata.namespace: kube-system}
    ignoreChanges: [data.mapRoles]
