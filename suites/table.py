"""The table of suites by target, and what keeps it from being published."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from rocsmith.results.rows import counted
from suites.catalogue import Fault, Suite
from suites.running import Record

Records = Mapping[tuple[str, str], Record]
"""By suite and target."""
_LEAST_WITH_A_VERDICT = 0.98


def markdown(suites: Sequence[Suite], records: Records) -> str:
    targets = sorted({target for _, target in records}, key=lambda name: (len(name), name))
    lines = [["Target", *(suite.title for suite in suites)], ["---"] * (len(suites) + 1)]
    for target in targets:
        lines.append([target, *(_cell(records.get((suite.name, target))) for suite in suites)])
    return "".join(f"| {' | '.join(line)} |\n" for line in lines) + f"\n{_totals(records)}\n"


def _cell(record: Record | None) -> str:
    if not record:
        return ""
    counts = counted(record.tests.values())
    failed = [f"**{counts['fail']:,} fail**"] if counts["fail"] else []
    lacking = [f"{counts['not-run']:,} not run"] if counts["not-run"] else []
    return ", ".join([f"{counts['pass']:,}", *failed, *lacking])


def _totals(records: Records) -> str:
    counts = counted(row for record in records.values() for row in record.tests.values())
    tests = {(suite, name) for (suite, _), record in records.items() for name in record.tests}
    return (
        f"{len(tests):,} tests ran {counts.total():,} times: {counts['pass']:,} pass, "
        f"{counts['fail']:,} fail, {counts['skip']:,} skip themselves, and "
        f"{counts['not-run']:,} have no verdict."
    )


def failures(records: Records) -> Iterator[tuple[str, str, str]]:
    """Yield the suite, the target and the text of each failed test and each error."""
    for (suite, target), record in records.items():
        failed = (row for row in record.tests.values() if row.status == "fail")
        for text in (*(f"{row.name}: {row.message}" for row in failed), *record.errors):
            yield suite, target, text


def explained(records: Records, faults: Sequence[Fault]) -> Counter[str]:
    """Count the failures by the title of their fault."""
    return Counter(
        fault.title for failure in failures(records) for fault in faults if fault.explains(*failure)
    )


def objections(records: Records, faults: Sequence[Fault]) -> Iterator[str]:
    """Yield each failure that no fault explains, and each lack of verdicts."""
    for suite, target, text in failures(records):
        if not any(fault.explains(suite, target, text) for fault in faults):
            yield f"Unexplained in {suite} on {target}: {' '.join(text.split())[:400]}"
    for (suite, target), record in records.items():
        if not counted(record.tests.values())["pass"]:
            yield f"No test of {suite} has passed on {target}."
    counts = counted(row for record in records.values() for row in record.tests.values())
    judged = counts["pass"] + counts["fail"]
    if judged < _LEAST_WITH_A_VERDICT * (judged + counts["not-run"]):
        yield f"Only {judged:,} of {judged + counts['not-run']:,} tests have a verdict."
