# Plans the orders of a pull request, and comments with the plan.
#
# pull_request_target runs this file, with secrets, from the base branch. So the pull request is never
# checked out: its users/ folder is unpacked outside the workspace, where platc reads it as data.
name: Plan orders
on:
  pull_request_target:
    branches: [main]
    paths: [users/**]
permissions: {}
concurrency:
  group: plan-${{ github.event.pull_request.number }}
  cancel-in-progress: true
env:
  HEAD_SHA: ${{ github.event.pull_request.head.sha }}
jobs:
  plan:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - id: orders
        name: Unpack the orders as they would be after the merge
        shell: bash
        run: |
          git fetch --no-tags origin "$HEAD_SHA"
          tree=$(git merge-tree --write-tree HEAD "$HEAD_SHA")
          mkdir "$RUNNER_TEMP/users"
          git archive "$tree:users" | tar -x -C "$RUNNER_TEMP/users"
      - uses: ./.github/actions/platc
        with:
          version: ${{ vars.PLATC_VERSION }}
          role: ${{ vars.PLAN_ROLE }}
          region: ${{ vars.AWS_REGION }}
      - id: plan
        env:
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PLATC_PASSPHRASE }}
        run: |
          mkdir "$RUNNER_TEMP/review"
          status=0
          platc plan --orders "$RUNNER_TEMP/users" --changed-since HEAD --out "$RUNNER_TEMP/review/plan.json" || status=$?
          # A plan that is refused is worth a comment too.
          cd "$RUNNER_TEMP/review"
          if [ -f plan.json ]; then
            platc show plan.json --format markdown > plan.md
            platc show plan.json --format html > plan.html
          fi
          exit "$status"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: review
          path: ${{ runner.temp }}/review
          if-no-files-found: error

  # The job that may write to the pull request has no checkout and no credentials for the cloud.
  comment:
    needs: plan
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions:
      pull-requests: write
      statuses: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
      NUMBER: ${{ github.event.pull_request.number }}
      STATE: ${{ needs.plan.result == 'success' && 'success' || 'failure' }}
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: review
      - id: comment
        name: Comment, and pin the digest to the commit
        run: |
          gh pr comment "$NUMBER" --body-file plan.md
          digest=$(sed -n 's/^  "digest": "\([0-9a-f]*\)",$/\1/p' plan.json)
          gh api "repos/$GH_REPO/statuses/$HEAD_SHA" -f context=platc/plan -f state="$STATE" -f description="$digest"
