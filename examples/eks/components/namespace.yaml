description: The user's namespace in their cluster.
requires: [eks]
resources:
  namespace:
    type: kubernetes:core/v1:Namespace
    provider: cluster
    properties:
      metadata:
        name: ${user}
outputs:
  name: ${resources.namespace.metadata.name}
