# yaml-language-server: $schema=../schemas/component.json

# One entry of the catalog. Files under out/ stand in for a cloud, so it needs no account.
description: A database with a generated password.

# What a user may choose. Each param is a JSON Schema, and is required unless it has a default.
params:
  size: {type: integer, default: 10, minimum: 1, description: Storage in GiB.}

resources:
  password:
    type: platc:Random
    properties: {length: 24, secret: true} # masked in plans, encrypted in state
  server:
    type: platc:File
    properties:
      path: out/${user}-${stage}/${self.name}.conf
      # Reading another resource is all it takes to be created after it, and deleted before it.
      content: |
        size=${params.size}
        password=${resources.password.result}

# Other components see only these.
outputs:
  config: ${resources.server.path}
