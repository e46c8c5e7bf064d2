components:
  - eks: {nodes: 2}
  - namespace
