name: rocsmith
description: Build, test, check or slim HIP software for any gfx target, with no AMD GPU.

inputs:
  command:
    description: test, release, audit, smoke, run or slim.
    required: true
  subject:
    description: >-
      For audit, smoke, run and slim, a folder, package files, an archive or docker:NAME.
      One on each line, and wildcards work.
    default: ""
  recipes:
    description: For test, the recipes, one on each line. The default is the project's own.
    default: ""
  stack:
    description: For test and release, the stack. The default is the project's own.
    default: ""
  gfx:
    description: The targets, such as "gfx90a,gfx1100".
    default: ""
  base:
    description: What packages or a prefix are laid over. For test, the ROCm to build and run in.
    default: ""
  device:
    description: For test, smoke and run, auto, virtual, cpu or gpu. The default is auto, and cpu for test.
    default: ""
  beside:
    description: For test, smoke and run, more cards for the machine, such as "gfx1036". The driver lists them first.
    default: ""
  run:
    description: For run and slim, a script that sh runs inside the subject.
    default: ""
  out:
    description: For slim, the folder, wheel or archive to make. For release, its folder, by default dist.
    default: ""
  options:
    description: More words for the command, one on each line.
    default: ""
  reports:
    description: The folder for the reports and the logs. A release has them in its own.
    default: rocsmith-reports
  mirror:
    description: A Debian mirror. Without one, downloads come from Debian's slow snapshot archive.
    default: ""

outputs:
  status:
    description: pass, fail, not-run or error.
    value: ${{ steps.check.outputs.status }}

runs:
  using: composite
  steps:
    - name: Install rocsmith
      shell: bash
      run: |
        if [ ! -x "$RUNNER_TEMP/rocsmith/bin/rocsmith" ]; then
          python3 -m venv "$RUNNER_TEMP/rocsmith"
          "$RUNNER_TEMP/rocsmith/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
        fi
        # Ubuntu denies the sandbox its user namespace by default.
        if [ "$(cat /proc/sys/kernel/apparmor_restrict_unprivileged_userns 2>/dev/null)" = 1 ]; then
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
        fi
    # Inside another action's inputs, github.action_ref is that action's. So rocsmith's files are hashed.
    - id: key
      name: Name the cache
      shell: bash
      env:
        COMMAND: ${{ inputs.command }}
        BASE: ${{ inputs.base }}
        SUBJECT: ${{ inputs.subject }}
        STACK: ${{ inputs.stack }}
      run: |
        hashed=$({
          printf '%s\0' "$COMMAND" "$BASE" "$SUBJECT" "$STACK"
          if [ -d lockfiles ]; then find lockfiles -name '*.lock' -exec sha256sum {} + | sort; fi
          cd "$GITHUB_ACTION_PATH"
          find src lockfiles -type f ! -path '*/__pycache__/*' ! -path '*.egg-info/*' -exec sha256sum {} + | sort
        } | sha256sum)
        echo "key=rocsmith-${hashed:0:32}" >>"$GITHUB_OUTPUT"
        echo "store=${ROCSMITH_HOME:-${XDG_CACHE_HOME:-$HOME/.cache}/rocsmith}/store" >>"$GITHUB_OUTPUT"
    - id: restore
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.key.outputs.store }}
        key: ${{ steps.key.outputs.key }}
        restore-keys: ${{ steps.key.outputs.key }}-
    - id: check
      name: Run rocsmith
      shell: bash
      env:
        COMMAND: ${{ inputs.command }}
        SUBJECT: ${{ inputs.subject }}
        RECIPES: ${{ inputs.recipes }}
        STACK: ${{ inputs.stack }}
        GFX: ${{ inputs.gfx }}
        BASE: ${{ inputs.base }}
        DEVICE: ${{ inputs.device }}
        BESIDE: ${{ inputs.beside }}
        SCRIPT: ${{ inputs.run }}
        OUT: ${{ inputs.out }}
        OPTIONS: ${{ inputs.options }}
        REPORTS: ${{ inputs.reports }}
        MIRROR: ${{ inputs.mirror }}
      run: |
        case $COMMAND in
          test | audit | smoke | run) words=(--out "$REPORTS") ;;
          release) REPORTS=${OUT:-dist}; words=(--out "$REPORTS") ;;
          slim) words=(--reports "$REPORTS" ${OUT:+--out "$OUT"}) ;;
          *) echo "command must be test, release, audit, smoke, run or slim." >&2
             echo "status=error" >>"$GITHUB_OUTPUT"; exit 2 ;;
        esac
        IFS=$'\n'
        # shellcheck disable=SC2206 # Each line is one word, and its wildcards are wanted.
        words+=($SUBJECT ${GFX:+"--gfx=$GFX"} ${BASE:+"--base=$BASE"} ${MIRROR:+"--mirror=$MIRROR"})
        words+=(${DEVICE:+"--device=$DEVICE"} ${BESIDE:+"--beside=$BESIDE"} ${STACK:+"--stack=$STACK"})
        set -f
        # shellcheck disable=SC2206
        words+=($RECIPES $OPTIONS)
        if [ -n "$SCRIPT" ]; then words+=(-- sh -ec "$SCRIPT"); fi
        start=$(mktemp) code=0
        "$RUNNER_TEMP/rocsmith/bin/rocsmith" "$COMMAND" "${words[@]}" || code=$?
        status=error
        if [ "$REPORTS/summary.md" -nt "$start" ]; then
          cat "$REPORTS/summary.md" >>"$GITHUB_STEP_SUMMARY"
          status=$(sed -n '1s/.*: //p' "$REPORTS/summary.md")
        fi
        echo "status=$status" >>"$GITHUB_OUTPUT"
        exit "$code"
    # A cache cannot be replaced. Its key has its files, so a later job completes what a failed one saved.
    - id: stored
      name: List the downloads
      if: always() && steps.key.outputs.key
      shell: bash
      env:
        KEY: ${{ steps.key.outputs.key }}
        STORE: ${{ steps.key.outputs.store }}
      run: |
        if [ -d "$STORE" ]; then
          hashed=$(find "$STORE" -type f ! -name '.*' -printf '%P\n' | sort | sha256sum)
          echo "key=$KEY-${hashed:0:16}" >>"$GITHUB_OUTPUT"
        fi
    - if: always() && steps.stored.outputs.key && steps.stored.outputs.key != steps.restore.outputs.cache-matched-key
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.key.outputs.store }}
        key: ${{ steps.stored.outputs.key }}
