description: An ingress controller. It must outlive its ingresses, to remove their load balancers.
params:
  version:
    description: Another version replaces the controller, and the ingresses with it.
    type: integer
    default: 1
  deleteFirst:
    description: Whether the old controller stops before the new one starts.
    type: boolean
    default: true
locals:
  name: ${user}-${stage}-v${params.version}

x-controller: &controller
  type: platc:Command
  deleteBeforeReplace: ${params.deleteFirst}
  properties:
    create: sh ./ingressctl start "$CONTROLLER"
    delete: sh ./ingressctl stop "$CONTROLLER"
    environment:
      CONTROLLER: ${locals.name}

# A real platform needs only the last of these. Each stage has one, to compare them.
resources:
  no-wait:
    <<: *controller
    when: ${stage == 'no-wait'}
  delay:
    <<: *controller
    when: ${stage == 'delay'}
    wait:
      beforeDelete: 3s
  until:
    <<: *controller
    when: ${stage == 'until'}
    wait:
      beforeDelete:
        until: sh ./ingressctl drained "$CONTROLLER"
        environment:
          CONTROLLER: ${locals.name}
        every: 200ms
        timeout: 10s
outputs:
  name: >-
    ${stage == 'until' ? resources.until.stdout
    : stage == 'delay' ? resources.delay.stdout
    : resources.no-wait.stdout}
