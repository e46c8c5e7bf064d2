# Plans the orders of a pull request, and comments with the plan.
#
# pull_request_target runs this file, with secrets, from the default branch. So the pull request is never
# checked out: its users/ folder is unpacked outside the workspace, where platc reads it as data.
#
# It has no `paths`, since a required status that is never set would block every other pull request.
name: Plan orders
on:
  pull_request_target:
    branches: [main]
permissions: {}
concurrency:
  group: plan-${{ github.event.pull_request.number }}
  cancel-in-progress: true
env:
  HEAD_SHA: ${{ github.event.pull_request.head.sha }}
jobs:
  plan:
    environment: plan
    runs-on: ubuntu-latest
    timeout-minutes: 55
    permissions:
      contents: read
      id-token: write
    outputs:
      edited: ${{ steps.orders.outputs.edited }}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - id: orders
        name: Unpack the orders as they would be after the merge
        shell: bash
        run: |
          git fetch --no-tags origin "$HEAD_SHA"
          tree=$(git merge-tree --write-tree HEAD "$HEAD_SHA")
          if git diff --quiet HEAD "$tree" -- users; then
            echo edited=false >> "$GITHUB_OUTPUT"
            exit
          fi
          echo edited=true >> "$GITHUB_OUTPUT"
          mkdir "$RUNNER_TEMP/users" "$RUNNER_TEMP/review"
          git archive "$tree:users" | tar -x -C "$RUNNER_TEMP/users"
      - if: ${{ steps.orders.outputs.edited == 'true' }}
        uses: ./.github/actions/platc
        with:
          version: ${{ vars.PLATC_VERSION }}
          role: ${{ vars.PLAN_ROLE }}
          region: ${{ vars.AWS_REGION }}
      - id: plan
        if: ${{ steps.orders.outputs.edited == 'true' }}
        env:
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PLATC_PASSPHRASE }}
        run: exec platc plan --orders "$RUNNER_TEMP/users" --changed-since HEAD --out "$RUNNER_TEMP/review/plan.json" 2> "$RUNNER_TEMP/stderr"
      # A plan that is refused is worth a comment too, and so is a mistake that leaves no plan.
      - id: review
        if: ${{ !cancelled() && steps.plan.outcome != 'skipped' }}
        run: |
          cd "$RUNNER_TEMP/review"
          cat ../stderr
          if [ -f plan.json ]; then
            platc show plan.json --format markdown > plan.md
            platc show plan.json --format html > plan.html
          else
            # Indented, an order's text is shown as it is and cannot close the block.
            printf 'These orders could not be planned:\n\n' > plan.md
            head -n 100 ../stderr | cut -c -500 | sed 's/^/    /' >> plan.md
          fi
      - if: ${{ !cancelled() && steps.plan.outcome != 'skipped' }}
        uses: actions/upload-artifact@v6
        with:
          name: review
          path: ${{ runner.temp }}/review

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
      EDITED: ${{ needs.plan.outputs.edited }}
    steps:
      - if: ${{ env.EDITED == 'true' }}
        continue-on-error: true
        uses: actions/download-artifact@v7
        with:
          name: review
      - id: comment
        name: Comment, and pin the digest to the commit
        run: |
          if [ "$EDITED" = false ]; then
            said="No order is edited"
          elif [ -f plan.md ]; then
            gh pr comment "$NUMBER" --body-file plan.md
            said="No plan"
            if [ -f plan.json ]; then said=$(sed -n 's/^  "digest": "\([0-9a-f]*\)",$/\1/p' plan.json); fi
          else
            gh pr comment "$NUMBER" --body "There is no plan. Is there a merge conflict? See $GITHUB_SERVER_URL/$GH_REPO/actions/runs/$GITHUB_RUN_ID"
            said="No plan" STATE=failure
          fi
          gh api "repos/$GH_REPO/statuses/$HEAD_SHA" -f context=platc/plan -f state="$STATE" -f description="$said"
