name: acme
stages:
  dev:
    vars: {domain: dev.acme.example}
  prod:
    vars: {logRetentionDays: 90}
vars:
  domain: acme.example
  region: eu-central-1
  logRetentionDays: 7
userVars: [region]
