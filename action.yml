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
  policy:
    description: The policy file. On a pull request it is read from the base, which the pull request cannot change.
    default: ""
  base:
    description: The commit that the change starts from, or none. By default it follows from the event.
    default: ""
  scope:
    description: The names of the policy's scopes to judge, with white space between them. By default all are judged.
    default: ""
  waive:
    description: The codes to waive for this run, with white space between them. A workflow can set it from a label.
    default: ""
  reason:
    description: Why those codes are waived.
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
        POLICY: ${{ inputs.policy }}
        BASE: ${{ inputs.base }}
        SCOPE: ${{ inputs.scope }}
        WAIVE: ${{ inputs.waive }}
        REASON: ${{ inputs.reason }}
        EVENT_BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
        PULL_HEAD: ${{ github.event.pull_request.head.sha }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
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

        set -f
        if [ -n "$POLICY" ]; then set -- "--policy=$POLICY" "$@"; fi
        for name in $SCOPE; do set -- "--scope=$name" "$@"; done
        for code in $WAIVE; do set -- "--waive=$code" "$@"; done
        case $WAIVE in *[![:space:]]*) set -- "--reason=$REASON" "$@" ;; esac

        # What args says itself is not said again. Beside --ref, --since would mean an evidence branch's history.
        repo=. previous= wants_change=yes wants_policy=${EVIDENCE_POLICY:+yes} has_policy_ref=
        for word in "$@"; do
          if [ "$previous" = --repo ]; then repo=$word; fi
          case $word in
            --repo=*) repo=${word#*=} ;;
            --since | --since=* | --diff | --diff=* | --ref | --ref=*) wants_change= ;;
            --policy | --policy=*) wants_policy=yes ;;
            --policy-ref | --policy-ref=*) has_policy_ref=yes ;;
          esac
          previous=$word
        done
        case $GITHUB_EVENT_NAME in
          pull_request* | merge_group) ;;
          push) wants_policy=; if [ "$COMMAND" != check ] && [ -z "$BASE" ]; then wants_change=; fi ;;
          *) wants_policy=; if [ -z "$BASE" ]; then wants_change=; fi ;;
        esac
        if [ -n "$has_policy_ref" ]; then wants_policy=; fi

        if [ "$COMMAND" != verify-artifact ] && [ "$BASE" != none ] && [ -n "$wants_change$wants_policy" ]; then
          if [ -z "$BASE" ] && git -C "$repo" rev-parse --git-dir > /dev/null 2>&1; then
            BASE=$(cd "$repo" && sh "$GITHUB_ACTION_PATH/packaging/find-base")
          fi
          # Without a base the gates on the change fail by themselves, but the policy could be the pull request's own.
          if [ -n "$wants_policy" ]; then
            [ -n "$BASE" ] || refuse "The policy is read from the base. Check the repository out first, name it with --repo, or set base to none."
            set -- "--policy-ref=$BASE" "$@"
          fi
          if [ -n "$wants_change" ] && [ -n "$BASE" ]; then set -- "--since=$BASE" "$@"; fi
        fi

        # The standard error has the summary or, if there is no verdict, the reason for that.
        folder=$RUNNER_TEMP/evidence-bundle
        status=0
        "$folder/bin/evidence" "$COMMAND" "$@" --format github --job-summary -- "$TARGET" 2> "$folder/stderr" || status=$?
        if [ "$status" -le 1 ]; then cat "$folder/stderr" >> "$GITHUB_STEP_SUMMARY"; else cat "$folder/stderr" >&2; fi
        exit "$status"
