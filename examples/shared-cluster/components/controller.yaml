description: The ingress controller of a stage's cluster, which all users share.
allowedUsers: [infra]
resources:
  token:
    type: platc:Random
    properties: {length: 24, secret: true}
  controller:
    type: platc:Command
    properties:
      create: sh ./clusterctl start "$CLUSTER"
      delete: sh ./clusterctl stop "$CLUSTER"
      environment:
        CLUSTER: ${stage}
    wait:
      beforeDelete:
        until: sh ./clusterctl drained "$CLUSTER"
        environment:
          CLUSTER: ${stage}
        every: 200ms
        timeout: 1m
outputs:
  cluster: ${resources.controller.stdout}
  token: ${resources.token.result}
