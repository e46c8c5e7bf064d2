# Applies the plan that a merged pull request showed, and refuses any other.
name: Apply orders
on:
  pull_request_target:
    types: [closed]
    branches: [main]
    paths: [users/**]
permissions: {}
jobs:
  apply:
    if: ${{ github.event.pull_request.merged }}
    runs-on: ubuntu-latest
    environment: orders
    permissions:
      contents: read
      id-token: write
      statuses: read
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.merge_commit_sha }}
          fetch-depth: 2
          persist-credentials: false
      - uses: ./.github/actions/platc
        with:
          version: ${{ vars.PLATC_VERSION }}
          role: ${{ vars.APPLY_ROLE }}
          region: ${{ vars.AWS_REGION }}
      - id: approved
        name: Find the digest of the pull request's last commit
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          HEAD_SHA: ${{ github.event.pull_request.head.sha }}
        run: |
          gh api "repos/$GH_REPO/commits/$HEAD_SHA/statuses?per_page=100" > "$RUNNER_TEMP/digest" --jq '
            map(select(.context == "platc/plan" and .creator.login == "github-actions[bot]"))
            | first | select(.state == "success") | .description'
      - id: apply
        env:
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PLATC_PASSPHRASE }}
        run: platc apply '*/*' --changed-since HEAD~1 --lock-timeout 30m --approve "$(cat "$RUNNER_TEMP/digest")"
