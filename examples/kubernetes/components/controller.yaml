description: An ingress controller in the user's namespace.
requires: [namespace]

resources:
  settings:
    type: kubernetes:core/v1:ConfigMap
    properties:
      metadata:
        name: controller-settings
        namespace: ${components.namespace.name}
      data:
        logLevel: info
        workers: "2"
  deployment:
    type: kubernetes:apps/v1:Deployment
    properties:
      metadata:
        name: controller
        namespace: ${components.namespace.name}
        annotations:
          pulumi.com/skipAwait: "true" # the testbed has no node to run it on
      spec:
        selector:
          matchLabels: {app: controller}
        template:
          metadata:
            labels: {app: controller}
          spec:
            containers:
              - name: controller
                image: registry.example/ingress-controller:1
                envFrom:
                  - configMapRef:
                      name: ${resources.settings.metadata.name}

outputs:
  finalizer:
    value: apps.example/load-balancer
    # Only the controller removes this finalizer, so whatever carries it must go first.
    dependsOn: [deployment]
