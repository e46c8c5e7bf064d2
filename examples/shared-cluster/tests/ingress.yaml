description: A user's ingresses go on the cluster that the infra stack has.
mocks:
  ingress.lookups.infra:
    controller: {cluster: shared, token: not-a-real-token}
steps:
  - components: [{ingress: {hosts: [shop]}}]
    expect:
      properties:
        ingress.ingress[shop]: {environment.CLUSTER: shared, environment.HOST: shop.test}

  - name: the controller is for infra alone
    components: [controller]
    expect: {error: not-allowed}
