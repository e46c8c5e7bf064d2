components:
  - data-team: {connections: 15}
