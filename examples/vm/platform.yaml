name: machines
stages: [dev]
