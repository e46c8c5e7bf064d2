description: A virtual machine. It is stopped for as long as a disk is being removed.
params:
  disks:
    description: In boot order, with sizes in GiB.
    type: array
    minItems: 1
    examples: # what `platc check --combinations` orders
      - [{name: root}]
      - [{name: root, size: 20}, {name: data, size: 100}]
    items:
      type: object
      required: [name]
      additionalProperties: false
      properties:
        name: {type: string, pattern: "^[a-z][a-z0-9-]*$"}
        size: {type: integer, minimum: 1, default: 10}
  networks:
    type: array
    items: {type: string, pattern: "^[a-z][a-z0-9-]*$"}
    default: [internal]
  power: {type: string, enum: [running, stopped], default: running}
resources:
  domain:
    type: platc:Command
    properties:
      create: sh ./vmctl define "$VM"
      read: sh ./vmctl get "$VM"
      delete: sh ./vmctl undefine "$VM"
      environment:
        VM: ${user}-${stage}-${self.name}

  disks:
    type: platc:Command
    forEach: {disk: "${params.disks}"}
    key: ${each.disk.name}
    serial: true # the hypervisor does one thing at a time
    deleteEarly: true # a disk goes before the boot order changes, not at the very end
    properties:
      create: sh ./vmctl attach-disk "$VM" "$DISK" "$SIZE"
      read: sh ./vmctl get "$VM" disk "$DISK"
      update: sh ./vmctl resize-disk "$VM" "$DISK" "$SIZE"
      delete: sh ./vmctl detach-disk "$VM" "$DISK"
      environment:
        VM: ${resources.domain.stdout}
        DISK: ${each.disk.name}
        SIZE: ${each.disk.size}
      triggers: ["${resources.domain.id}"] # a new domain needs its disks attached anew

  nics:
    type: platc:Command
    forEach: {network: "${params.networks}"}
    serial: true
    dependsOn: [disks] # only to keep the two from overlapping
    properties:
      create: sh ./vmctl attach-nic "$VM" "$NETWORK"
      read: sh ./vmctl get "$VM" nic "$NETWORK"
      delete: sh ./vmctl detach-nic "$VM" "$NETWORK"
      environment:
        VM: ${resources.domain.stdout}
        NETWORK: ${each.network}

  boot-order:
    type: platc:Command
    dependsOn: [disks, nics]
    properties:
      create: sh ./vmctl boot-order "$VM" "$DISKS"
      environment:
        VM: ${resources.domain.stdout}
        DISKS: ${params.disks.map(disk, disk.name).join(',')}

  power:
    type: platc:Command
    dependsOn: [boot-order]
    properties:
      create: sh ./vmctl power "$VM" "$STATE"
      read: sh ./vmctl get "$VM" power
      update: sh ./vmctl power "$VM" "$STATE"
      delete: sh ./vmctl power "$VM" stopped # removing the whole VM stops it first, too
      environment:
        VM: ${resources.domain.stdout}
        STATE: ${params.power}
      triggers: ["${resources.domain.id}"]
    during:
      - delete: [disks]
        set: {environment.STATE: stopped}
outputs:
  name:
    value: ${resources.domain.stdout}
    dependsOn: [power]
