name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  check:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        stages: [features platforms, packages install]
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - run: xargs .ci/run <<< "$STAGES"
        env:
          STAGES: ${{ matrix.stages }}

  reports:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - run: .ci/run advisories reports
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: reports
          path: target/reports

  build:
    strategy:
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.os }}
    # A program needs the glibc symbols that it was linked with. Those of Debian 12 let it run on Ubuntu 22.04 too.
    container: ${{ startsWith(matrix.os, 'ubuntu') && 'rust:1-bookworm' || '' }}
    steps:
      - if: ${{ startsWith(matrix.os, 'ubuntu') }}
        run: apt-get update -qq && apt-get install -y -qq python3-venv
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - run: python3 scripts/build-packages packages
      - name: Try the archive on its own platform
        run: |
          sh packaging/install packages installed
          installed/bin/evidence test tests/fixtures/evidence-bundles
          installed/bin/archive-report tests/fixtures/evidence-bundles/valid-1.2.0
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: packages-${{ matrix.os }}
          # npm's launcher is the same on every platform, so only one job hands it on.
          path: |
            packages/*.whl
            packages/*.tar.gz
            packages/${{ matrix.os == 'ubuntu-24.04' && '*' || 'evidence-bundle-[a-z]*' }}.tgz

  publish:
    needs: [check, reports, build]
    runs-on: ubuntu-latest
    permissions:
      attestations: write # to store the attestations
      contents: write # to make the release
      id-token: write # to sign them without a key
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with:
          name: reports
          path: evidence
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with:
          pattern: packages-*
          merge-multiple: true
          path: packages

      - name: Gate the release with its own program
        run: |
          test -f "packages/evidence-bundle-$GITHUB_REF_NAME-x86_64-unknown-linux-gnu.tar.gz" # The tag is the version.
          scripts/build-packages packages --no-build \
            --address "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME"
          sh packaging/install packages new
          new/bin/evidence check evidence --policy .ci/policy.toml
      - id: packages
        uses: actions/attest-build-provenance@977bb373ede98d70efdf65b84cb5f73e068dcc2a # v3.0.0
        with:
          subject-path: packages/*

      - name: Draft the bundle
        env:
          ATTESTATION: ${{ steps.packages.outputs.bundle-path }}
          GH_TOKEN: ${{ github.token }}
        run: |
          previous=$(gh release list --limit 1 --json tagName --jq '.[0].tagName // ""')
          cp "$ATTESTATION" packages/provenance.intoto.jsonl
          cp "$ATTESTATION" evidence/provenance.intoto.jsonl
          new/bin/evidence draft evidence --project evidence-bundle --version "$GITHUB_REF_NAME" \
            ${previous:+--previous "$previous"} --policy .ci/policy.toml > draft.json
          mv draft.json evidence/evidence-bundle.json
          new/bin/evidence payload evidence > bytes-to-sign
      - id: payload
        uses: actions/attest-build-provenance@977bb373ede98d70efdf65b84cb5f73e068dcc2a # v3.0.0
        with:
          subject-path: bytes-to-sign

      - name: Verify everything as a user would, and publish it
        env:
          SIGNATURE: ${{ steps.payload.outputs.bundle-path }}
          GH_TOKEN: ${{ github.token }}
        run: |
          cp "$SIGNATURE" evidence/evidence-bundle.sig
          trust=(--github "$GITHUB_REPOSITORY" --source-ref "$GITHUB_REF" --expect-commit "$GITHUB_SHA")
          new/bin/evidence verify-artifact packages "${trust[@]}"
          new/bin/evidence pack evidence "${trust[@]}" --policy .ci/policy.toml > evidence.tar
          new/bin/archive-report evidence.tar "${trust[@]}" --policy .ci/policy.toml --expect-tag "$GITHUB_REF_NAME" \
            --subject packages/SHA256SUMS --format markdown > notes.md
          printf '\nFor the action and the hook, release-sha256 is %.64s.\n' "$(sha256sum packages/SHA256SUMS)" >> notes.md
          gh release create "$GITHUB_REF_NAME" --verify-tag --notes-file notes.md -- packages/* evidence.tar
