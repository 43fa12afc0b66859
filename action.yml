name: Verify evidence bundle
description: Verifies release evidence, annotates the pull request, and writes a job summary.

inputs:
  target:
    description: A manifest, a folder that holds one, or an archive.
    required: true
  args:
    description: More flags, separated by spaces, such as --allow-unsigned or --trust release.pub.
    default: ""

runs:
  using: composite
  steps:
    - name: Install
      shell: bash
      # From its own folder, so that no cargo configuration of the checkout applies.
      working-directory: ${{ github.action_path }}
      run: cargo install --quiet --locked --path . --root "$RUNNER_TEMP/evidence-bundle" --bin evidence
    - name: Verify
      shell: bash
      env:
        TARGET: ${{ inputs.target }}
        ARGS: ${{ inputs.args }}
      run: |
        read -ra flags <<< "$ARGS"
        evidence=$RUNNER_TEMP/evidence-bundle/bin/evidence
        "$evidence" verify "${flags[@]}" --format markdown -- "$TARGET" >> "$GITHUB_STEP_SUMMARY" || true
        "$evidence" verify "${flags[@]}" --format github -- "$TARGET"
