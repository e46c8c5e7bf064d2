description: The user's namespace.
resources:
  namespace:
    type: kubernetes:core/v1:Namespace
    properties:
      metadata:
        name: ${user}-${stage}
outputs:
  name: ${resources.namespace.metadata.name}
