components:
  - ingress: {hosts: [shop, api]}
