description: A PostgreSQL role with a generated password.
allowedUsers: [] # a building block: components include it, and nobody orders it
params:
  name: {type: string}
  connections: {type: integer, default: 10}

resources:
  password:
    type: platc:Random
    properties: {length: 24, secret: true}
  role:
    type: postgresql:Role
    properties:
      name: ${params.name}
      login: true
      password: ${resources.password.result}
      connectionLimit: ${params.connections}

outputs:
  name: ${resources.role.name}
  password: ${resources.password.result}
