# Finds a component's mistakes before a user does.
#
# This runs the pull request's own files, which can start programs, so it gets no secret and no role.
# It has no `paths`, so that it can be required.
name: Check the catalog
on: pull_request
permissions: {}
jobs:
  catalog:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions: {contents: read}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./.github/actions/platc
        with:
          version: ${{ vars.PLATC_VERSION }}
      - id: check
        run: exec platc check --combinations
      - id: test
        if: ${{ !cancelled() && hashFiles('tests/**') != '' }} # `platc test` fails where there is none
        run: exec platc test
