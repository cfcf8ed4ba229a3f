name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    name: Node ${{ matrix.node }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        node: [20, 24]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
          # The slow tier builds the last release from the history.
          fetch-depth: 0
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
          check-latest: true
          cache: npm
      - uses: mamba-org/setup-micromamba@v2
      # Argo CD runs in a network namespace, and Ubuntu lets no ordinary user make one.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      # The slow tier means most on the image's Node.
      - run: scripts/test ${{ matrix.node == 24 && '--real' || '' }}
        env:
          # Ubuntu ships Chromium only as a snap, and the runner has Chrome.
          CHROMIUM: /usr/bin/google-chrome
