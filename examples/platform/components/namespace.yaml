description: A user's own corner of the platform, with a quota.
params:
  cpus: {type: integer, default: 8, minimum: 1, maximum: 64}
locals:
  name: ${user}-${stage}
resources:
  namespace:
    type: platc:Command
    properties:
      create: mkdir -p "$FOLDER" && echo "$FOLDER"
      delete: test ! -d "$FOLDER" || rmdir "$FOLDER"
      environment:
        FOLDER: out/${locals.name}
  quota:
    type: platc:File
    properties:
      path: ${resources.namespace.stdout}/quota.yaml
      content: |
        region: ${vars.region}
        cpus: ${params.cpus}
outputs:
  name:
    value: ${locals.name}
    public: true
  folder:
    value: ${resources.namespace.stdout}
    dependsOn: [quota]
