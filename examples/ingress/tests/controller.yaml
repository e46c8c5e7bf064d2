description: The controller outlives its ingresses, and waits until it has removed their load balancers.
stage: until
steps:
  - components: [controller, {apps: {hosts: [shop, blog]}}]
    expect:
      sequence: [create controller.until, create apps.ingress]

  - name: a new version, which stops the old one first
    components: [{controller: {version: 2}}, {apps: {hosts: [shop, blog]}}]
    expect:
      changes: {controller.until: replace, "apps.ingress[blog]": replace, "apps.ingress[shop]": replace}
      sequence: [delete apps.ingress, beforeDelete controller.until, delete controller.until, create controller.until, create apps.ingress]

  - name: the controller stays if the wait times out
    components: []
    fail: [beforeDelete controller.until]
    expect: {error: failed}

  - expect:
      changes: {controller.until: delete}
      sequence: [beforeDelete controller.until, delete controller.until]
