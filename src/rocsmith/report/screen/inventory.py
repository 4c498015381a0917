"""What a command ran, read and wrote."""

from collections import Counter
from collections.abc import Iterator, Sequence

from rich.filesize import decimal

from rocsmith.report import rows
from rocsmith.report.layout import SIZE_HEADERS, size_rows
from rocsmith.report.logs import log_paths
from rocsmith.report.screen import outcomes
from rocsmith.report.screen.detail import Block, Detail, counted, left_out
from rocsmith.report.terminal import prose, tabulated, whole
from rocsmith.report.wrapping import Item
from rocsmith.results.cases import Case
from rocsmith.results.coverage import Coverage
from rocsmith.results.result import Result
from rocsmith.results.sections import Audited, Slimmed
from rocsmith.subjects.scope import some

_FEW = 4
_LIBRARIES = 10


def blocks(result: Result, detail: Detail) -> Iterator[Block]:
    yield outcomes.table(result, detail)
    if detail is Detail.ALL:
        if counts := rows.counts(result.cases):
            yield [tabulated(rows.COUNT_HEADERS, counts)]
        yield from _kernels(result.cases)
        yield from _programs(result)
    if detail is Detail.ALL or (detail is Detail.USUAL and not result.cases):
        yield _libraries(result, detail)
    if result.audited:
        yield list(_cards(result.audited, detail))
    if result.slimmed:
        yield list(_slimmed(result.slimmed, detail))
    yield list(_written(result, detail))


def _kernels(cases: Sequence[Case]) -> Iterator[Block]:
    """Yield one row for each kernel that was executed, whichever cases launched it."""
    launches: Counter[str] = Counter()
    for use in (use for case in cases for use in case.kernels if use.how == "executed"):
        name = "Tensile's GEMM kernels" if use.name.startswith("Cijk_") else use.name
        launches[name] += use.launches
    if launches:
        yield [
            prose("Launches that were executed on the CPU:"),
            *(whole(f"{count:>8,}  {name}") for name, count in launches.most_common()),
        ]
    solvers = dict.fromkeys(compared.solver for case in cases for compared in case.comparisons)
    if solvers:
        yield [prose(f"Compared with NumPy: {', '.join(solvers)}.")]


def _programs(result: Result) -> Iterator[Block]:
    """Say what each program did."""
    for case, log in zip(result.cases, log_paths(result), strict=True):
        if not case.is_program:
            continue
        ended = "no end" if case.exit_status is None else f"exit status {case.exit_status}"
        compiled = Counter(kernel.by for kernel in case.compiled)
        sources = ", ".join(f"{count} for {name}" for name, count in compiled.items()) or "none"
        yield [
            prose(f"{case.device}  {case.workload}: {ended}"),
            prose(f"  Kernels launched: {len(case.kernels)}. Sources compiled: {sources}."),
            *([whole(f"  Output: {result.out / log}")] if result.out else []),
        ]
    if result.workloads and _is_of_run(result):
        names = ", ".join(workload.name for workload in result.workloads)
        yield [prose(f"Workloads given to MIOpen: {names}.")]


def _is_of_run(result: Result) -> bool:
    """Whether every case is a command that the user gave."""
    has_builds = result.built and result.built.builds
    return bool(result.cases) and not has_builds and all(case.is_program for case in result.cases)


def _libraries(result: Result, detail: Detail) -> Block:
    libraries = [
        row
        for row in result.tested.coverage
        if row.targets or row.partial or row.tensile is not None or result.cases
    ]
    if not (shown := libraries[: detail.most(_LIBRARIES)]):
        return []
    headers = ("Library", "Checked", "Has code for", "Has Tensile files for")
    return [tabulated(headers, map(_coverage, shown)), *left_out(len(libraries) - len(shown), "")]


def _coverage(row: Coverage) -> tuple[str, ...]:
    partial = f" (in part: {' '.join(row.partial)})" if row.partial else ""
    tensile = "" if row.tensile is None else " ".join(row.tensile) or "none"
    return row.library, row.checked, " ".join(row.targets) + partial, tensile


def _cards(audited: Audited, detail: Detail) -> Iterator[Item]:
    groups: dict[tuple[str, ...], list[str]] = {}
    for card in audited.cards:
        groups.setdefault(card.stopped_by, []).append(card.target)
    if audited.cards:
        yield prose(f"Every library has code for: {' '.join(groups.pop((), ['no card']))}")
    if detail > Detail.LEAST:
        for stopped_by, names in groups.items():
            libraries = some(stopped_by, detail.most(3) or len(stopped_by))
            yield prose(f"  Not {' '.join(names)}: stopped by {libraries}")
    if unjudged := audited.unjudged:
        most = detail.most(_FEW if detail is Detail.USUAL else 1)
        yield prose(f"Not judged: {some(unjudged, most or len(unjudged))}")


def _slimmed(slimmed: Slimmed, detail: Detail) -> Iterator[Item]:
    sizes = size_rows(slimmed)
    libraries, total = sizes[:-1], sizes[-1:]
    most = {Detail.LEAST: 0, Detail.SHORT: _FEW, Detail.USUAL: _LIBRARIES}.get(detail)
    shown = libraries[:most]
    if shown and (more := len(libraries) - len(shown)):
        shown.append((f"{more} more", "", "", ""))
    yield tabulated(SIZE_HEADERS, [*shown, *total])
    if slimmed.kept and detail >= Detail.USUAL:
        yield prose("Kept, as slim does not understand them:")
        for kept in slimmed.kept:
            yield prose(f"  {kept.folder}: {some(kept.names)} ({kept.why})")
    elif slimmed.kept:
        files = counted(sum(len(kept.names) for kept in slimmed.kept), "file")
        yield prose(f"Kept {files} that slim does not understand.")
    yield whole(f"Wrote {slimmed.out}.") if slimmed.out else prose("Nothing was written.")


def _written(result: Result, detail: Detail) -> Iterator[Item]:
    if detail is Detail.ALL and result.built and (builds := result.built.builds):
        new = sum(not build.cached for build in builds)
        yield prose(f"Recipe builds: {new} new, {len(builds) - new} from the cache.")
    out, artifacts = result.out, result.artifacts
    if out and artifacts:
        if detail is Detail.ALL or (detail is Detail.USUAL and len(artifacts) <= _FEW):
            yield from (
                whole(f"Wrote {out / file.path} ({decimal(file.size)})") for file in artifacts
            )
        else:
            size = decimal(sum(file.size for file in artifacts))
            yield whole(f"Wrote {counted(len(artifacts), 'artifact')} ({size}) to {out}")
        if result.precompiled:
            folder = result.precompiled.folder
            yield prose(f"Install into {folder}, and remove any other .kdb for the same target.")
    has_named_a_log = result.status == "fail" or detail is Detail.ALL
    if out and _is_of_run(result) and not has_named_a_log:
        yield whole(f"Output: {out / log_paths(result)[0]}")
    rest = "--verbose has the rest"
    if out:
        report = f"Report: {out / 'report.html'}"
        yield whole(report if detail >= Detail.USUAL else f"{report}  ({rest})")
    elif detail < Detail.USUAL:
        yield prose(f"{rest}.")
