description: An ingress for each host. The controller gives each a load balancer.
requires: [controller]
params:
  hosts:
    type: array
    items: {type: string, pattern: "^[a-z][a-z0-9.-]*$"}
    examples: [[], [shop, blog]]
resources:
  ingress:
    type: platc:Command
    forEach: {host: "${params.hosts}"}
    properties:
      create: sh ./ingressctl add "$CONTROLLER" "$HOST"
      delete: sh ./ingressctl remove "$CONTROLLER" "$HOST"
      environment:
        CONTROLLER: ${components.controller.name}
        HOST: ${each.host}
