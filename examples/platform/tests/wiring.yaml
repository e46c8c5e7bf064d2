description: Components connect as they are ordered, and come apart without touching the rest.
stage: prod
mocks:
  namespace.namespace: {stdout: out/test-prod}
  airflow.identity: {result: abc123}
steps:
  - components: [namespace, airflow]
    expect:
      that: ["${components.airflow.url == 'https://airflow.test.acme.example'}"]

  - components: [namespace, airflow, databricks]
    expect:
      changes:
        airflow.databricks-connection: create
        databricks.airflow-access: create
        databricks.workspace: create
        databricks.workspace-id: create
      properties:
        databricks.airflow-access: {content: "principal: abc123\npermission: CAN_MANAGE_RUN\n"}

  - components: [namespace, airflow, databricks, log-analytics]
    expect:
      sequence: [create log-analytics.workspace, create airflow.diagnostics]

  - components: [namespace, airflow, databricks]
    expect:
      changes:
        airflow.diagnostics: delete
        databricks.diagnostics: delete
        log-analytics.workspace: delete
        log-analytics.workspace-id: delete
