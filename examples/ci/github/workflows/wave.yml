# One wave of a rollout: plan in shards, review the plans as one, and apply each shard's own.
# A wave is planned only once the one before it is applied, since it may read that one's outputs.
name: Wave
on:
  workflow_call:
    inputs:
      name: {type: string, required: true}
      stacks: {type: string, required: true}
      shards:
        description: The numbers from 1 to N, as a JSON list.
        type: string
        required: true
    secrets:
      # The caller only names it. Its value comes from each job's environment.
      PLATC_PASSPHRASE: {required: false}
permissions: {}
jobs:
  plan:
    environment: plan
    runs-on: ubuntu-latest
    timeout-minutes: 55
    permissions: {contents: read, id-token: write}
    strategy:
      fail-fast: false # one shard's failure must not cut another off
      matrix:
        shard: ${{ fromJSON(inputs.shards) }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./.github/actions/platc
        with:
          version: ${{ vars.PLATC_VERSION }}
          role: ${{ vars.PLAN_ROLE }}
          region: ${{ vars.AWS_REGION }}
      - id: plan
        env:
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PLATC_PASSPHRASE }}
          STACKS: ${{ inputs.stacks }}
          SHARD: ${{ matrix.shard }}
          SHARDS: ${{ strategy.job-total }}
        run: exec platc plan "$STACKS" --shard "$SHARD/$SHARDS" --out "shard-$SHARD.json"
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ inputs.name }}-shard-${{ matrix.shard }}
          path: shard-${{ matrix.shard }}.json

  review:
    needs: plan
    runs-on: ubuntu-latest
    permissions: {contents: read}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./.github/actions/platc
        with:
          version: ${{ vars.PLATC_VERSION }}
      - uses: actions/download-artifact@v7
        with:
          pattern: ${{ inputs.name }}-shard-*
          merge-multiple: true
      - id: review
        run: |
          platc show shard-*.json --format markdown >> "$GITHUB_STEP_SUMMARY"
          platc show shard-*.json --format html > review.html
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ inputs.name }}-review
          path: review.html

  apply:
    needs: review
    environment: rollout # its required reviewers approve the wave
    runs-on: ubuntu-latest
    timeout-minutes: 350
    permissions: {contents: read, id-token: write}
    strategy:
      fail-fast: false # one shard's failure must not cut another off
      matrix:
        shard: ${{ fromJSON(inputs.shards) }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./.github/actions/platc
        with:
          version: ${{ vars.PLATC_VERSION }}
          role: ${{ vars.APPLY_ROLE }}
          region: ${{ vars.AWS_REGION }}
          seconds: 21600
      - uses: actions/download-artifact@v7
        with:
          name: ${{ inputs.name }}-shard-${{ matrix.shard }}
      - id: apply
        env:
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PLATC_PASSPHRASE }}
          SHARD: ${{ matrix.shard }}
        run: exec platc apply --plan "shard-$SHARD.json" --lock-timeout 30m
      # Results that the bucket did not take would else go with the runner.
      - if: ${{ failure() || cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: ${{ inputs.name }}-rescue-${{ matrix.shard }}-${{ github.run_attempt }}
          path: .platc/rescue
          include-hidden-files: true
          if-no-files-found: ignore
