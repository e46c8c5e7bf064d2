description: What a data team starts with.
params:
  connections: {type: integer, default: 10}

orders:
  - component: service
    name: ingest
    params: {connections: "${params.connections}", files: true}
  - component: service
    name: reporting
    when: ${stage == 'prod'}
