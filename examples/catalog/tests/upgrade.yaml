description: Version 2 of the database keeps every object of version 1, and so does the way back.
env: {KUBECONFIG: none, PGPORT: 1, MOTO_PORT: 1}
steps:
  - components: [service]
    versions: {database: default}
    expect:
      sequence: [create service.db/role, create service.db/data, create service.settings]

  - versions: {database: 2}
    expect:
      changes:
        service.db/owner/password: move
        service.db/owner/role: move
        service.db/reports/password: create
        service.db/reports/role: create

  - versions: {database: default}
    expect:
      changes:
        service.db/password: move
        service.db/role: move
        service.db/reports/password: delete
        service.db/reports/role: delete
