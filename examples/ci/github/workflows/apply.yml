# Applies the plan that a merged pull request showed, and refuses any other.
name: Apply orders
on:
  push:
    branches: [main]
    paths: [users/**]
permissions: {}
jobs:
  apply:
    environment: orders
    runs-on: ubuntu-latest
    timeout-minutes: 350
    permissions:
      contents: read
      id-token: write
      pull-requests: read
      statuses: read
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: ./.github/actions/platc
        with:
          version: ${{ vars.PLATC_VERSION }}
          role: ${{ vars.APPLY_ROLE }}
          region: ${{ vars.AWS_REGION }}
          seconds: 21600
      - id: approved
        name: Find the digest of the pull request's last commit
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          head=$(gh api "repos/$GH_REPO/commits/$GITHUB_SHA/pulls" --jq '
            map(select(.merge_commit_sha == env.GITHUB_SHA)) | first | .head.sha // empty')
          if [ -z "$head" ]; then
            echo "No pull request was merged as this commit, so no plan was reviewed. Use the rollout." >&2
            exit 1
          fi
          gh api "repos/$GH_REPO/commits/$head/statuses?per_page=100" > "$RUNNER_TEMP/digest" --jq '
            map(select(.context == "platc/plan" and .creator.login == "github-actions[bot]"))
            | first | select(.state == "success") | .description'
      # A cancel signals only the step's first process, so that must be platc and not the shell.
      - id: apply
        env:
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PLATC_PASSPHRASE }}
          BEFORE: ${{ github.event.before }}
        run: exec platc apply '*/*' --changed-since "$BEFORE" --lock-timeout 30m --approve "$(cat "$RUNNER_TEMP/digest")"
      # Results that the bucket did not take would else go with the runner.
      - if: ${{ failure() || cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: rescue-${{ github.run_attempt }}
          path: .platc/rescue
          include-hidden-files: true
          if-no-files-found: ignore
