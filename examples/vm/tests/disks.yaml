description: The VM is stopped for as long as a disk is being removed, and only then.
mocks:
  vm.domain: {stdout: vm-1}
steps:
  - components: [{vm: {disks: [{name: root}, {name: data}, {name: scratch}]}}]
    expect:
      sequence: [create vm.domain, create vm.disks, create vm.nics, create vm.boot-order, create vm.power]
      that: ["${components.vm.name == 'vm-1'}"]

  - name: a disk grows in place
    components: [{vm: {disks: [{name: root, size: 20}, {name: data}, {name: scratch}]}}]
    expect:
      changes: {"vm.disks[root]": update}

  - name: the VM starts again if a disk cannot be detached
    components: [{vm: {disks: [{name: root, size: 20}, {name: data}]}}]
    fail: ["delete vm.disks[scratch]"]
    expect:
      error: failed
      sequence: [hold vm.power, "delete vm.disks[scratch]", restore vm.power]
      properties:
        vm.power: {environment.STATE: running}

  - name: two disks go in one outage
    components: [{vm: {disks: [{name: root, size: 20}]}}]
    expect:
      changes: {"vm.disks[data]": delete, "vm.disks[scratch]": delete, vm.boot-order: update}
      sequence: [hold vm.power, delete vm.disks, update vm.boot-order, restore vm.power]
      properties:
        vm.boot-order: {environment.DISKS: root}

  - components: [{vm: {disks: []}}]
    expect: {error: bad-param}
