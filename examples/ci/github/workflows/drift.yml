# Fails if anything has changed outside platc. The run's summary shows what.
name: Drift
on:
  schedule:
    - cron: "23 4 * * *"
  workflow_dispatch:
permissions: {}
concurrency: drift
jobs:
  drift:
    environment: plan
    runs-on: ubuntu-latest
    timeout-minutes: 55
    permissions: {contents: read, id-token: write}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./.github/actions/platc
        with:
          version: ${{ vars.PLATC_VERSION }}
          role: ${{ vars.PLAN_ROLE }}
          region: ${{ vars.AWS_REGION }}
      - id: drift
        env:
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PLATC_PASSPHRASE }}
        run: exec platc drift --exit-code --format markdown >> "$GITHUB_STEP_SUMMARY"
