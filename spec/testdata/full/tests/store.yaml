description: Every key of a test.
stage: test
user: shop
env: {REGION: eu}
vars: {zone: a}
versions: {store: 2}
mocks:
  store.server: {id: server-1}
existing: [store.server]
steps:
  - name: every key of a step
    components: [store]
    env: {REGION: us}
    vars: {zone: b}
    versions: {store: default}
    mocks:
      store.lookups.image: {id: image-1}
    mocksAfter:
      store.lookups.image: {id: image-2}
    existing: []
    fail: [create store.server]
    approve: true
    expect:
      changes: {store.server: create}
      sequence: [create store.server]
      that: ["${components.store.size == 1}", {store: "${params.size == 1}"}]
      properties:
        store.server: {tags.owner: shop}
      error: failed
      message: create failed
