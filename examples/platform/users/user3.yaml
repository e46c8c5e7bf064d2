components:
  - namespace: {cpus: 16}
  - airflow
  - databricks
stages:
  dev: {}
  prod:
    components:
      - databricks: {sku: premium}
      - log-analytics
