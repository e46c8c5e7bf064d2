description: A service gets a bucket if it asks, within the rules.
user: shop
env: {KUBECONFIG: none, PGPORT: 1, MOTO_PORT: 1}
steps:
  - components: [{service: {files: true}}]
    expect:
      properties:
        service.files/bucket: {bucket: shop-dev-service, tags.owner: shop}
        service.settings: {metadata.namespace: shop-dev, stringData.bucket: shop-dev-service}

  - components: [{service: {files: true, connections: 15}}]
    expect:
      changes: {service.db/role: update}

  - components: [{service: {files: true, connections: 21}}]
    expect: {error: policy, message: at most 20 connections}

  - name: nobody orders a building block
    components: [{login: {name: admin}}]
    expect: {error: not-allowed}
