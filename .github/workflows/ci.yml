name: ci

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        stages: [lints advisories, tests, features platforms, binaries]
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - run: xargs .ci/run <<< "$STAGES"
        env:
          STAGES: ${{ matrix.stages }}

  packages:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
          fetch-depth: 0
      - run: .ci/run packages reports
      - uses: ./ # zizmor: ignore[self-repository] It is the checked-out action that is being tested.
        with:
          release: target/packages
          command: check
          target: target/reports
          policy: .github/policy.toml
          waive: ${{ contains(github.event.pull_request.labels.*.name, 'waive-findings') && 'policy-findings' || '' }}
          reason: The pull request has the label waive-findings.
