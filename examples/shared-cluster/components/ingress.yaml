description: An ingress for each host, on the shared cluster.
params:
  hosts:
    type: array
    items: {type: string, pattern: "^[a-z][a-z0-9-]*$"}
    examples: [[], [shop, api]]
lookups:
  infra:
    function: platc:stack
    arguments:
      stack: infra/${stage}
resources:
  ingress:
    type: platc:Command
    forEach: {host: "${params.hosts}"}
    properties:
      create: sh ./clusterctl add "$CLUSTER" "$HOST"
      delete: sh ./clusterctl remove "$CLUSTER" "$HOST"
      environment:
        CLUSTER: ${lookups.infra.controller.cluster}
        TOKEN: ${lookups.infra.controller.token}
        HOST: ${each.host}.${user}
