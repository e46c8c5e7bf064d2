description: The controller is drained before it stops.
user: infra
steps:
  - components: [controller]
  - components: []
    expect:
      sequence: [beforeDelete controller.controller, delete controller.controller]
