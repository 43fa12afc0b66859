name: Verify evidence bundle
description: Judges reports, or verifies a bundle or a download. It annotates the pull request and writes a job summary.

inputs:
  command:
    description: What to run, which is check, verify or verify-artifact.
    default: verify
  target:
    description: The reports, the bundle or the download.
    required: true
  args:
    description: More flags, on one line or several, such as --trust release.pub. Quote a value that has spaces.
    default: ""
  release:
    description: The address of the release whose program is run, or a folder with its files. By default it is this version's.
    default: ""
  release-sha256:
    description: The digest of that release's SHA256SUMS, which pins the program.
    default: ""

runs:
  using: composite
  steps:
    - name: Install
      shell: bash
      env:
        RELEASE: ${{ inputs.release }}
        RELEASE_SHA256: ${{ inputs.release-sha256 }}
        REPOSITORY: ${{ github.action_repository || github.repository }}
      run: |
        version=$(sed -n 's/^version = "\(.*\)"$/\1/p' "$GITHUB_ACTION_PATH/Cargo.toml")
        release=${RELEASE:-$GITHUB_SERVER_URL/$REPOSITORY/releases/download/v$version}
        sh "$GITHUB_ACTION_PATH/packaging/install" "$release" "$RUNNER_TEMP/evidence-bundle" "$RELEASE_SHA256"
    - name: Verify
      shell: bash
      env:
        COMMAND: ${{ inputs.command }}
        TARGET: ${{ inputs.target }}
        ARGS: ${{ inputs.args }}
      run: |
        refuse() { echo "::error title=Wrong args::$1"; exit 2; }

        case $COMMAND in
          check | verify | verify-artifact) ;;
          *) refuse "command must be check, verify or verify-artifact." ;;
        esac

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

        # The standard error has the summary or, if there is no verdict, the reason for that.
        folder=$RUNNER_TEMP/evidence-bundle
        status=0
        "$folder/bin/evidence" "$COMMAND" "$@" --format github --job-summary -- "$TARGET" 2> "$folder/stderr" || status=$?
        if [ "$status" -le 1 ]; then cat "$folder/stderr" >> "$GITHUB_STEP_SUMMARY"; else cat "$folder/stderr" >&2; fi
        exit "$status"
