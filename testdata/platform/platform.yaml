name: acme
stages: [dev, prod]
policies:
  - name: keep-prod
    deny: ${stage == 'prod' && change.action == 'delete'}
    message: Only ops remove things from prod.
