description: Airflow in the user's namespace. It can start Databricks jobs where both are ordered.
requires: [namespace]
params:
  workers: {type: integer, default: 2, minimum: 1, maximum: 32}
locals:
  host: airflow.${user}.${vars.domain}
resources:
  identity:
    type: platc:Random
    properties: {length: 12, alphabet: 0123456789abcdef}
  password:
    type: platc:Random
    properties: {length: 24, secret: true}
  credentials:
    type: platc:File
    properties:
      path: ${components.namespace.folder}/airflow-credentials.env
      content: |
        ADMIN_PASSWORD=${resources.password.result}
  deployment:
    type: platc:File
    properties:
      path: ${components.namespace.folder}/airflow.yaml
      content: |
        host: ${locals.host}
        workers: ${params.workers}
        principal: ${resources.identity.result}
        credentials: ${resources.credentials.path}
    wait:
      afterCreate: 200ms # the API server starts before it takes connections
  databricks-connection:
    when: ${ordered('databricks')}
    type: platc:File
    dependsOn: [deployment]
    properties:
      path: ${components.namespace.folder}/airflow-databricks-connection.yaml
      content: |
        workspace: ${components.databricks.url}
  diagnostics:
    when: ${ordered('log-analytics')}
    type: platc:File
    dependsOn: [deployment]
    properties:
      path: ${components.namespace.folder}/airflow-diagnostics.yaml
      content: |
        workspaceId: ${components.log-analytics.workspaceId}
        categories: [scheduler, tasks]
outputs:
  url:
    value: https://${locals.host}
    public: true
    dependsOn: [deployment]
  principalId: ${resources.identity.result}
  adminPassword: ${resources.password.result}
