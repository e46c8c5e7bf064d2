description: A database, perhaps a bucket, and a Secret that tells a service how to reach them.
requires: [namespace]
params:
  connections: {type: integer, default: 10, minimum: 1}
  files: {type: boolean, default: false, description: Whether it gets a bucket.}

policies:
  - name: dev-is-small
    deny: ${stage == 'dev' && params.connections > 20}
    message: A service in dev has at most 20 connections, not ${params.connections}.

resources:
  db:
    component: database
    params:
      name: ${user}_${stage}_${self.name}
      connections: ${params.connections}
  files:
    component: bucket
    when: ${params.files}
    params:
      name: ${user}-${stage}-${self.name}
  settings:
    type: kubernetes:core/v1:Secret
    properties:
      metadata:
        name: ${self.name}
        namespace: ${components.namespace.name}
      stringData:
        database: ${resources.db.name}
        user: ${resources.db.user}
        password: ${resources.db.password}
        bucket: "${params.files ? resources.files.name : ''}"
