description: A Databricks workspace. It lets the user's Airflow in where both are ordered.
requires: [namespace]
params:
  sku: {type: string, enum: [standard, premium], default: standard}
locals:
  url: https://adb-${resources.workspace-id.result}.${vars.domain}
resources:
  workspace-id:
    type: platc:Random
    properties: {length: 10, alphabet: "123456789"}
  workspace:
    type: platc:File
    properties:
      path: ${components.namespace.folder}/databricks.yaml
      content: |
        url: ${locals.url}
        region: ${vars.region}
        sku: ${params.sku}
  airflow-access:
    when: ${ordered('airflow')}
    type: platc:File
    dependsOn: [workspace]
    properties:
      path: ${components.namespace.folder}/databricks-airflow-access.yaml
      content: |
        principal: ${components.airflow.principalId}
        permission: CAN_MANAGE_RUN
  diagnostics:
    when: ${ordered('log-analytics')}
    type: platc:File
    dependsOn: [workspace]
    properties:
      path: ${components.namespace.folder}/databricks-diagnostics.yaml
      content: |
        workspaceId: ${components.log-analytics.workspaceId}
        categories: [clusters, jobs]
outputs:
  url:
    value: ${locals.url}
    public: true
    dependsOn: [workspace]
