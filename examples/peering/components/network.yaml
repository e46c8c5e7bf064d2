description: A VPC with route tables, peered with a hub VPC.
params:
  cidr: {type: string, default: 10.0.0.0/16}
  tables:
    description: Route tables to make, beside the main one that every VPC has.
    type: array
    items: {type: string}
    default: [private]

resources:
  vpc:
    type: aws:Vpc
    properties:
      cidrBlock: ${params.cidr}
      tags:
        Name: ${user}-${stage}
  tables:
    type: aws:RouteTable
    forEach:
      name: ${params.tables}
    properties:
      vpcId: ${resources.vpc.id}
      tags:
        Name: ${each.name}
  hub:
    type: aws:Vpc
    properties:
      cidrBlock: 10.100.0.0/16
      tags:
        Name: ${user}-${stage}-hub
  connection:
    type: aws:VpcPeeringConnection
    properties:
      vpcId: ${resources.vpc.id}
      peerVpcId: ${resources.hub.id}
      autoAccept: true

outputs:
  vpcId:
    value: ${resources.vpc.id}
    dependsOn: [tables] # so that a lookup in this VPC sees them all
  connectionId: ${resources.connection.id}
