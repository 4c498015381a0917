"""python -m suites: run what has not yet run, and print the table."""

import argparse
import os
import sys
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path

from rocsmith.report import terminal
from rocsmith.results.rows import counted
from suites import catalogue, programs, running, table
from suites.catalogue import Suite


def main(words: list[str]) -> int:
    options = _options(words, every := catalogue.suites())
    chosen = [suite for suite in every if suite.name in (options.suite or [suite.name])]
    pairs = [
        (suite, target)
        for suite in chosen
        for target in suite.targets
        if target in (options.gfx or [target])
    ]
    if not pairs:
        raise SystemExit("None of these suites is built for those targets.")
    folders = {suite.name: running.folder_of(suite, options.out.resolve()) for suite in chosen}
    _run(pairs, folders, options.jobs)
    records = {
        (suite.name, target): running.record_of(target, folders[suite.name])
        for suite, target in pairs
    }
    faults = catalogue.faults()
    sys.stdout.write(table.markdown(chosen, records))
    for title, count in table.explained(records, faults).items():
        terminal.line(f"{count:,} failures and errors: {title}")
    objections = list(table.objections(records, faults))
    for objection in objections:
        terminal.line(objection)
    return 1 if objections else 0


def _options(words: list[str], every: list[Suite]) -> argparse.Namespace:
    names = [suite.name for suite in every]
    targets = list(dict.fromkeys(target for suite in every for target in suite.targets))
    parser = argparse.ArgumentParser("./nox -s suites --", description=__doc__)
    parser.add_argument("--suite", nargs="+", choices=names, help="run only these suites")
    parser.add_argument("--gfx", nargs="+", choices=targets, help="run only these targets")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="how many run at once")
    parser.add_argument(
        "--out",
        type=Path,
        default=catalogue.TOP / ".nox/suites",
        help="the folder of the results; remove it to start again",
    )
    return parser.parse_args(words)


def _run(pairs: list[tuple[Suite, str]], folders: dict[str, Path], jobs: int) -> None:
    # Processes, and not threads: lowering machine code is Python's work.
    pool, started = ProcessPoolExecutor(jobs), {}
    try:
        for suite, target in pairs:
            folder = folders[suite.name]
            if not running.record_of(target, folder).is_finished:
                tests = programs.opened(suite)
                running.order_of(tests, folder)
                started[pool.submit(running.finish, tests, target, folder)] = suite.name, target
        for done, future in enumerate(as_completed(started), 1):
            (name, target), record = started[future], future.result()
            counts = ", ".join(
                f"{n:,} {what}" for what, n in counted(record.tests.values()).items()
            )
            terminal.line(
                f"[{done}/{len(started)}] {name} on {target}: {counts}, in {record.seconds:.0f} s"
            )
    finally:
        pool.shutdown(cancel_futures=True)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit("Stopped. The same command goes on from here.")
