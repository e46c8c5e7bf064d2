description: An ingress for each of the user's services.
requires: [namespace, controller]
params:
  services:
    type: array
    items: {type: string}
    default: [web]

resources:
  ingress:
    type: kubernetes:networking.k8s.io/v1:Ingress
    forEach:
      service: ${params.services}
    properties:
      metadata:
        name: ${each.service}
        namespace: ${components.namespace.name}
        finalizers: ["${components.controller.finalizer}"]
        annotations:
          pulumi.com/skipAwait: "true" # no load balancer will give it an address
      spec:
        rules:
          - host: ${each.service}.${user}.${vars.domain}
            http:
              paths:
                - path: /
                  pathType: Prefix
                  backend:
                    service:
                      name: ${each.service}
                      port: {number: 80}
