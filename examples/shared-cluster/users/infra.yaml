components:
  - controller
