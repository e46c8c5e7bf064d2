components:
  - vm:
      disks:
        - {name: root, size: 20}
        - {name: data, size: 100}
        - {name: scratch, size: 50}
      networks: [internal, public]
