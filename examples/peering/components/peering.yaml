description: A route to the hub for each route table of the VPC and each CIDR.
requires: [network]
params:
  cidrs:
    type: array
    items: {type: string}
    default: [10.100.0.0/24, 10.100.1.0/24]

lookups:
  tables:
    function: aws:getRouteTables
    arguments:
      vpcId: ${components.network.vpcId}

resources:
  routes:
    type: aws:Route
    forEach:
      table: ${lookups.tables.ids}
      cidr: ${params.cidrs}
    # AWS refuses a second route to the same place, so take over one that exists.
    adopt: ${each.table}_${each.cidr}
    properties:
      routeTableId: ${each.table}
      destinationCidrBlock: ${each.cidr}
      vpcPeeringConnectionId: ${components.network.connectionId}
