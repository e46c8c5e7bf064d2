components:
  - namespace
  - airflow
stages:
  dev: {}
  prod:
    components:
      - airflow: {workers: 4}
      - log-analytics
