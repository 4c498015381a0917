"""python -m benchmarks [NAME]... Run it on a machine that is doing nothing else."""

import sys

from benchmarks import edit_loop, interpreter, logs, releases, reports, roots, workloads
from rocsmith.errors import suggest
from rocsmith.report import terminal

BENCHMARKS = {
    "root": roots.from_packages,
    "subject": roots.subject_again,
    "audit": roots.audit_of_llama,
    "slim": roots.slim_of_llama,
    "smoke": workloads.smoke_test,
    "launches": workloads.many_launches,
    "one-card": workloads.one_card,
    "first-use": workloads.first_use,
    "sgemm": interpreter.sgemm,
    "decoding": interpreter.decoding,
    "waits": interpreter.waits,
    "grid": interpreter.large_grid,
    "numerics": interpreter.numerics,
    "edit": edit_loop.after_an_edit,
    "no-change": releases.nothing_changed,
    "one-more": releases.one_more_target,
    "planning": releases.planning,
    "triage": logs.large_logs,
    "tests": reports.many_tests,
}

for name in sys.argv[1:]:
    if name not in BENCHMARKS:
        sys.exit(f'Unknown benchmark "{name}". {suggest(name, BENCHMARKS)}')
for name in sys.argv[1:] or BENCHMARKS:
    for figure in BENCHMARKS[name]():
        terminal.line(f"{name}: {figure}")
