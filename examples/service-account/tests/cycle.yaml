description: The account and the role name each other, and the workload starts only once both do.
mocks:
  app.account: {stdout: account-1}
  role.role: {stdout: "role-${params.generation}"}
steps:
  - components: [app, role]
    expect:
      sequence: [create app.account, create role.role, late app.account, create app.workload]
      properties:
        app.account: {environment.ROLE: role-1}
        role.role: {environment.ACCOUNT: account-1}

  - components: [app, {role: {generation: 2}}]
    expect:
      changes: {role.role: replace, app.account: update}
      properties:
        app.account: {environment.ROLE: role-2}
