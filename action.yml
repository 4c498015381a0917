name: rocsmith
description: Check or slim ROCm software for any gfx target, with no AMD GPU.

inputs:
  command:
    description: audit, smoke, run or slim.
    required: true
  subject:
    description: A folder, package files, an image archive or docker:NAME. One on each line, and wildcards work.
    required: true
  gfx:
    description: The targets, such as "gfx90a,gfx1100".
    default: ""
  base:
    description: What packages or a prefix are laid over.
    default: ""
  device:
    description: For smoke and run, auto, virtual, cpu or gpu. The default is auto.
    default: ""
  beside:
    description: For smoke and run, more cards for the machine, such as "gfx1036". The driver lists them first.
    default: ""
  run:
    description: For run and slim, a script that sh runs inside the subject.
    default: ""
  out:
    description: For slim, the folder, wheel or archive to make.
    default: ""
  options:
    description: More words for the command, one on each line.
    default: ""
  reports:
    description: The folder for the reports and the logs.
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
    - uses: actions/cache@v4
      with:
        path: ~/.cache/rocsmith/store
        key: rocsmith-action-${{ inputs.command }}-${{ github.action_ref }}
    - id: check
      name: Run rocsmith
      shell: bash
      env:
        COMMAND: ${{ inputs.command }}
        SUBJECT: ${{ inputs.subject }}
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
          audit | smoke | run) words=(--out "$REPORTS") ;;
          slim) words=(--reports "$REPORTS" ${OUT:+--out "$OUT"}) ;;
          *) echo "command must be audit, smoke, run or slim." >&2; exit 2 ;;
        esac
        IFS=$'\n'
        # shellcheck disable=SC2206 # Each line is one word, and its wildcards are wanted.
        words+=($SUBJECT ${GFX:+"--gfx=$GFX"} ${BASE:+"--base=$BASE"} ${MIRROR:+"--mirror=$MIRROR"})
        words+=(${DEVICE:+"--device=$DEVICE"} ${BESIDE:+"--beside=$BESIDE"})
        set -f
        # shellcheck disable=SC2206
        words+=($OPTIONS)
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
