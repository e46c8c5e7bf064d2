vars: {region: us-east-1}
components:
  - namespace
  - databricks
