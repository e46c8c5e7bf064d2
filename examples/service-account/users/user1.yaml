components:
  - app
  - role: {generation: 1}
