description: A workspace for logs. The other components send theirs to it once it is ordered.
requires: [namespace]
resources:
  workspace-id:
    type: platc:Random
    properties: {length: 12, alphabet: 0123456789abcdef}
  workspace:
    type: platc:File
    properties:
      path: ${components.namespace.folder}/log-analytics.yaml
      content: |
        id: ${resources.workspace-id.result}
        retentionDays: ${vars.logRetentionDays}
outputs:
  workspaceId:
    value: ${resources.workspace-id.result}
    dependsOn: [workspace]
