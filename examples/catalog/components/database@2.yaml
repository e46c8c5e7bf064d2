description: A PostgreSQL database, its owner, and a second login for reports.
allowedUsers: []
params:
  name: {type: string}
  connections: {type: integer, default: 10}

resources:
  owner:
    component: login
    movedFrom: {password: password, role: role}
    params:
      name: ${params.name}
      connections: ${params.connections}
  reports:
    component: login
    params:
      name: ${params.name}_reports
      connections: 2
  data:
    type: postgresql:Database
    properties:
      name: ${params.name}
      owner: ${resources.owner.name}

outputs:
  name: ${resources.data.name}
  user: ${resources.owner.name}
  password: ${resources.owner.password}
  reportsUser: ${resources.reports.name}
  reportsPassword: ${resources.reports.password}
