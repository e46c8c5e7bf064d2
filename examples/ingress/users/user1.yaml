components:
  - controller: {version: 1, deleteFirst: true}
  - apps: {hosts: [shop, blog]}
