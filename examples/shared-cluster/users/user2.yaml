components:
  - ingress: {hosts: [wiki]}
