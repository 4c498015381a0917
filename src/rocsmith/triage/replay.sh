# Runs each line of cases.sh with an empty home, and exits 1 if any fails. It computes no result.
box=/repro/busybox
. /repro/subject.sh
status=0

replay() {
    name=$1
    shift
    home=$($box mktemp -d)
    $box env HOME="$home" XDG_CACHE_HOME=/tmp/cache "$@" >"$home/log" 2>&1
    ended=$?
    $box cat "$home/log"
    # Find goes on after a solver fails, so only the log tells. A missing assembler is no failure.
    if [ $ended = 0 ] && ! $box grep -E '^MIOpen(\(\w+\))?:? (Error|Fatal)' "$home/log" |
        $box grep -qvi assembler; then
        echo "pass  $name"
    else
        echo "FAIL  $name (status $ended)"
        status=1
    fi
}

. /repro/cases.sh
exit $status
