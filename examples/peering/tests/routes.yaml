description: Each route table gets a route. One that exists is taken over, and later left in place.
env: {MOTO_PORT: 1}
mocks:
  peering.lookups.tables: {ids: [rtb-main, rtb-private]}
existing: ["peering.routes[10.100.0.0/24,rtb-main]"]
steps:
  - components: [network, {peering: {cidrs: [10.100.0.0/24]}}]
    expect:
      changes:
        network.vpc: create
        network.hub: create
        network.connection: create
        network.tables[private]: create
        peering.routes[10.100.0.0/24,rtb-main]: adopt
        peering.routes[10.100.0.0/24,rtb-private]: create
      sequence: [create network.tables, create peering.routes]

  - name: someone adds a route table
    mocks:
      peering.lookups.tables: {ids: [rtb-main, rtb-private, rtb-new]}
    expect:
      changes: {"peering.routes[10.100.0.0/24,rtb-new]": create}

  - components: [network]
    expect:
      changes:
        peering.routes[10.100.0.0/24,rtb-main]: forget
        peering.routes[10.100.0.0/24,rtb-new]: delete
        peering.routes[10.100.0.0/24,rtb-private]: delete
