components:
  - namespace
  - controller
  - ingresses: {services: [web, api]}
