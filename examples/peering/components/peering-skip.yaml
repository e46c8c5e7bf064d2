# A mistake, kept to show how platc catches it. Use peering.yaml as the model.
description: Routes written as "skip if it exists", which flip-flops.
requires: [network]
params:
  cidr: {type: string, default: 10.100.2.0/24}

lookups:
  tables:
    function: aws:getRouteTables
    arguments:
      vpcId: ${components.network.vpcId}
  # After an apply, this finds the component's own routes.
  routed:
    function: aws:getRouteTables
    arguments:
      vpcId: ${components.network.vpcId}
      filters:
        - name: route.destination-cidr-block
          values: ["${params.cidr}"]

resources:
  routes:
    type: aws:Route
    forEach:
      table: ${lookups.tables.ids.filter(id, !(id in lookups.routed.ids))}
    properties:
      routeTableId: ${each.table}
      destinationCidrBlock: ${params.cidr}
      vpcPeeringConnectionId: ${components.network.connectionId}
