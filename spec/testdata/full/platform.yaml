# Every key that platform.yaml can hold.
name: northwind
stages:
  test: {}
  live:
    vars: {zone: north}
    state: s3://northwind-live
    secretsProvider: passphrase
vars: {zone: south, account: 012345678912}
userVars: [zone]
state: file://state
secretsProvider: passphrase
lookups:
  token:
    function: platc:command
    arguments: {run: [vault, token]}
providers:
  aws:
    version: 7.10
    config: {region: "${vars.zone}"}
  sql:
    package: postgresql
    terraform: cyrilgdn/postgresql
patches:
  - match:
      type: aws:s3:*
      properties: {tags.tier: gold}
    set: {tags.owner: ops}
    ignoreChanges: [tags.seen]
    replaceOnChanges: [bucket]
    protect: true
    retainOnDelete: true
    timeouts: {delete: 1h}
policies:
  - name: keep-data
    each: change
    deny: ${change.action == 'delete'}
    message: Ask ops first.
  - name: note-replacements
    warn: ${change.action == 'replace'}
groups: {canary: [shop, team-*]}
versions:
  network:
    - {use: 1.10, when: "${inGroup('canary')}"}
    - use: default
orders: [network]
components:
  network:
    outputs: {id: net-1}
  network@1.10:
    outputs: {id: net-2}
users:
  guest:
    components: [network]
