name: workloads
stages: [dev]
