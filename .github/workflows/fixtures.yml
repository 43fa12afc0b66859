name: fixtures

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  fixtures:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: cargo run --locked --bin evidence -- test tests/fixtures/evidence-bundles --format github
      - run: cargo test --locked
      - uses: ./
        with:
          target: tests/fixtures/evidence-bundles/valid-1.3.0
