description: The component that skips routes which exist deletes its own in the next apply.
env: {MOTO_PORT: 1}
mocks:
  peering-skip.lookups.tables: {ids: [rtb-main]}
  peering-skip.lookups.routed: {ids: []}
steps:
  - components: [network, peering-skip]
    mocksAfter:
      peering-skip.lookups.routed: {ids: [rtb-main]}
    expect: {error: unsettled, message: flip-flops}
