description: A PostgreSQL database and its owner.
allowedUsers: []
params:
  name: {type: string}
  connections: {type: integer, default: 10}

resources:
  password:
    type: platc:Random
    movedFrom: owner/password # for the way back from version 2
    properties: {length: 24, secret: true}
  role:
    type: postgresql:Role
    movedFrom: owner/role
    properties:
      name: ${params.name}
      login: true
      password: ${resources.password.result}
      connectionLimit: ${params.connections}
  data:
    type: postgresql:Database
    properties:
      name: ${params.name}
      owner: ${resources.role.name}

outputs:
  name: ${resources.data.name}
  user: ${resources.role.name}
  password: ${resources.password.result}
