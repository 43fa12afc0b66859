name: Verify evidence bundle
description: Verifies release evidence, annotates the pull request, and writes a job summary.

inputs:
  target:
    description: A manifest, a folder that holds one, or an archive.
    required: true
  args:
    description: More flags, on one line or several, such as --trust release.pub. Quote a value that has spaces.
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
        refuse() { echo "::error title=Wrong args::$1"; exit 2; }

        # Splits all of ARGS into "$@". Nothing is evaluated, and what could hide a flag is refused.
        # This is POSIX shell, so that it runs under the bash 3.2 of macOS and under the tests' sh.
        set --
        rest="$ARGS "
        while [ -n "$rest" ]; do
          case $rest in
            [[:space:]]* | \\[[:space:]]*) rest=${rest#?}; continue ;;
            # YAML may have folded the lines into one, and then a comment would swallow the flags after it.
            \#*) refuse "args cannot hold a comment. Move it above args, or quote a value that starts with #." ;;
          esac
          word=${rest%%[[:space:]]*}
          word=${word%%\"*}
          word=${word%%\'*}
          rest=${rest#"$word"}
          case $rest in
            \"* | \'*)
              quote=${rest%"${rest#?}"}
              rest=${rest#?}
              value=${rest%%"$quote"*}
              case $value in
                "$rest" | *[[:cntrl:]]*) refuse "A quote in args must close on the same line, and hold no tab." ;;
              esac
              rest=${rest#"$value$quote"}
              case $word in
                "" | --*=) ;;
                *) refuse "A quote in args must enclose a whole value." ;;
              esac
              case $rest in
                [[:space:]]* | \\[[:space:]]*) ;;
                *) refuse "A quote in args must enclose a whole value." ;;
              esac
              word=$word$value
              ;;
            " "?*)
              case $word in
                *\\) refuse "A backslash in args does not escape a space. Quote the value." ;;
              esac
              ;;
            *) word=${word%\\} ;;
          esac
          case $word in
            --help | --version | -[hV]* | -[!-]*[hV]*) refuse "args cannot ask for help or the version, which verifies nothing." ;;
          esac
          set -- "$@" "$word"
        done

        # The annotations are printed even after a rejection, and the step passes only if both runs do.
        evidence=$RUNNER_TEMP/evidence-bundle/bin/evidence
        status=0
        "$evidence" verify "$@" --format markdown -- "$TARGET" >> "$GITHUB_STEP_SUMMARY" || status=$?
        "$evidence" verify "$@" --format github -- "$TARGET" || status=$?
        exit "$status"
