description: An ingress has the controller's finalizer, so it goes while the controller still runs.
env: {KUBECONFIG: none}
steps:
  - components: [namespace, controller, {ingresses: {services: [web, api]}}]
    expect:
      sequence: [create namespace, create controller.deployment, create ingresses]
      properties:
        ingresses.ingress:
          metadata.namespace: test-dev
          spec.rules[0].host: ${each.service}.test.apps.example

  - components: [namespace]
    expect:
      sequence: [delete ingresses, delete controller.deployment, delete controller.settings]
