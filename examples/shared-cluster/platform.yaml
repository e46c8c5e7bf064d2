name: shared-cluster
stages: [dev, prod]
