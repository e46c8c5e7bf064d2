components:
  - service
