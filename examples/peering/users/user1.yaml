components:
  - network
  - peering
