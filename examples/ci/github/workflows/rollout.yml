# Rolls out a change to components or to the platform: shared stacks first, then stage by stage.
name: Roll out
on: workflow_dispatch
permissions: {}
concurrency: rollout
jobs:
  shared:
    uses: ./.github/workflows/wave.yml
    with: {name: shared, stacks: "infra", shards: "[1]"}
    secrets:
      PLATC_PASSPHRASE: ${{ secrets.PLATC_PASSPHRASE }}
    permissions: {contents: read, id-token: write}
  dev:
    needs: shared
    uses: ./.github/workflows/wave.yml
    with: {name: dev, stacks: "*/dev", shards: "[1, 2, 3, 4]"}
    secrets:
      PLATC_PASSPHRASE: ${{ secrets.PLATC_PASSPHRASE }}
    permissions: {contents: read, id-token: write}
  prod:
    needs: dev
    uses: ./.github/workflows/wave.yml
    with: {name: prod, stacks: "*/prod", shards: "[1, 2, 3, 4]"}
    secrets:
      PLATC_PASSPHRASE: ${{ secrets.PLATC_PASSPHRASE }}
    permissions: {contents: read, id-token: write}
