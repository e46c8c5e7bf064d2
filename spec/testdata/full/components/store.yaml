# Every key that a component can hold.
description: A café's disks and their server.
requires: [network]
allowedUsers: [shop, team-*]
dependsOn: [components.network]
wait: {afterCreate: 5s}
orders:
  - network: {size: 1}
    when: ${stage == 'test'}
  - {component: network, name: backbone, params: {size: 2}, movedFrom: trunk, when: "${stage == 'live'}"}
params:
  size: {type: integer, default: 10, minimum: 1}
  password: {type: string, default: "", secret: true}
  backup:
    type: object
    default: {}
    properties:
      enabled: {type: boolean, default: false}
locals:
  host: store.${user}.example
deprecated: Order depot instead.
policies:
  - {name: small, deny: "${params.size > 100}", message: At most 100.}
  - {name: roomy, warn: "${params.size > 50}"}
lookups:
  zones:
    function: aws:index:getAvailabilityZones
    arguments: {state: available}
    when: true
    provider: aws
    dependsOn: [server]
  networks:
    type: aws:ec2:Vpc
    forEach: {network: [a, b]}
    key: vpc-${each.network}
    id: ${each.network}
    secretOutputs: [tags]
  login:
    method: getLogin
    resource: ${resources.server}
providers:
  random: {version: 4.18.0}
patches:
  - match: {type: "*"}
    protect: false
resources:
  disks:
    type: aws:ebs:Volume
    properties:
      size: ${params.size}
    provider: aws
    when: ${params.size > 0}
    forEach: {zone: "${lookups.zones.names}"}
    key: ${each.zone}
    serial: true
    dependsOn: [components.network]
    deleteEarly: true
    late: [tags.server]
    adopt: vol-${each.zone}
    movedFrom: [volumes]
    protect: false
    retainOnDelete: false
    deleteBeforeReplace: true
    ignoreChanges: [tags.seen]
    replaceOnChanges: [size]
    secretOutputs: [arn]
    timeouts: {create: 1m, update: 2m, delete: 3m}
    patches:
      - match: {type: "*"}
        set: {encrypted: true}
  server:
    type: platc:Command
    properties:
      create: |
        echo "$STATE"
      environment: {STATE: running}
    during:
      - create: [disks]
        update: [disks]
        delete: [disks]
        set: {environment.STATE: stopped}
    wait:
      beforeCreate: 1s
      afterCreate:
        until: {http: "https://${locals.host}", status: 204}
      beforeDelete:
        delay: 2s
        until: test -z "$(sessions "$HOST")"
        environment: {HOST: "${locals.host}"}
        every: 3s
        timeout: 4m
  backups:
    component: network
    params: {size: "${params.size}"}
    when: ${params.backup.enabled}
    forEach: {site: [near, far]}
    key: ${each.site}
    dependsOn: [server]
    wait: {afterCreate: 6s}
    protect: true
    patches:
      - match: {type: "*"}
        retainOnDelete: true
    movedFrom: {vault: archive}
outputs:
  host: ${locals.host}
  url:
    value: https://${locals.host}
    description: Where it answers.
    public: true
    dependsOn: [server]
    deprecated: true
