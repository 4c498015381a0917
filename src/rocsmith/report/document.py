"""A result as JSON."""

import itertools
import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, fields
from operator import itemgetter
from typing import Any

from rich.filesize import decimal

from rocsmith.libraries.miopen import kdb
from rocsmith.results.cases import Case
from rocsmith.results.result import Result
from rocsmith.results.sections import Audited, Built, PlannedBuild, Slimmed
from rocsmith.spec.targets import Target

SCHEMA = 1
Report = Mapping[str, Any]
"""The content of report.json, or a part of it. The other reports are made from it."""
SIZE_HEADERS = ("Library", "Before", "After", "Left")


def dumps(content: Mapping[str, Any]) -> str:
    return json.dumps({"schema": SCHEMA, **content}, indent=1) + "\n"


@dataclass(frozen=True)
class _WithMovedLogs(Result):
    moved_logs: Mapping[str, str] = field(default_factory=dict)


def with_logs_moved(result: Result, is_taken: Callable[[str], bool]) -> Result:
    """Move each log whose usual name is taken to the folder logs-2, or to a later one."""
    moved = {}
    for name in filter(is_taken, map(_usual_log_name, result.cases)):
        others = (name.replace("logs", f"logs-{number}", 1) for number in itertools.count(2))
        moved[name] = next(itertools.filterfalse(is_taken, others))
    if not moved:
        return result
    values = {part.name: getattr(result, part.name) for part in fields(Result)}
    return _WithMovedLogs(**values, moved_logs=moved)


def log_name(result: Result, case: Case) -> str:
    name = _usual_log_name(case)
    return result.moved_logs.get(name, name) if isinstance(result, _WithMovedLogs) else name


def _usual_log_name(case: Case) -> str:
    device = case.device.replace(":", "-")
    observed = case.observed
    level = "" if observed.is_automatic or observed.level == "compiled" else f".{observed.level}"
    return f"logs/{device}/{case.workload}{level}{'' if case.kernel_db else '.no-kernel-db'}.log"


def title_of(case: Report) -> str:
    """Return a title that is unique among the cases of one target."""
    marks = [] if case["kernel_db"] else ["no kernel db"]
    if "hardware" in {case["evidence"], case.get("observed", {}).get("level")}:
        marks.append("GPU")
    return f"{case['workload']}{''.join(f' ({mark})' for mark in marks)}"


def by_code(report: Report) -> list[list[Report]]:
    return [
        list(group)
        for _, group in itertools.groupby(report["findings"], itemgetter("severity", "code"))
    ]


def of_target(target: Target) -> dict[str, Any]:
    return {
        "name": target.name,
        "id": target.id,
        "wave": target.processor.wave,
        "compute_units": target.compute_units,
        "products": target.card.products if target.card else (),
        "database": kdb.card_id(target) if target.card else None,
    }


def of_build(build: PlannedBuild) -> dict[str, Any]:
    return {part.name: getattr(build, part.name) for part in fields(PlannedBuild)}


def of_result(result: Result) -> dict[str, Any]:
    built, audited = result.built or Built(), result.audited or Audited()
    return {
        "subject": result.subject,
        "status": result.status,
        "evidence": result.evidence,
        "findings": [asdict(each) for each in result.findings],
        "cases": [asdict(case) | {"log": log_name(result, case)} for case in result.cases],
        "workloads": [each.model_dump(mode="json") for each in result.workloads],
        "targets": [of_target(target) for target in result.targets],
        "builds": [of_build(each) for each in built.builds],
        "components": [asdict(each) for each in built.components],
        "repairs": [
            {"recipe": recipe, "cures": each.cures, "why": each.why, "targets": each.targets}
            for recipe, each in built.repairs
        ],
        "limits": [each.model_dump() for each in built.limits],
        "libraries": [asdict(each) for each in result.tested.coverage],
        "cards": [asdict(each) for each in audited.cards],
        "unjudged": audited.unjudged,
        "packages": result.packages,
        "artifacts": [asdict(each) for each in result.artifacts],
        **({"error": {"message": result.error}} if result.error else {}),
        **({} if result.changes is None else {"changes": result.changes}),
        **(_of_slimmed(result.slimmed) if result.slimmed else {}),
    }


def _of_slimmed(slimmed: Slimmed) -> dict[str, Any]:
    return {
        "sizes": {"before": slimmed.before, "after": slimmed.after},
        "slimmed": asdict(slimmed) | {"out": slimmed.out and str(slimmed.out)},
    }


def size_rows(report: Report) -> list[tuple[str, str, str, str]]:
    """Return the table of a slimmed subject's sizes."""
    rows = [*report["slimmed"]["libraries"], {"library": "total", **report["sizes"]}]
    return [
        (e["library"], decimal(e["before"]), decimal(e["after"]), f"{e['after'] / e['before']:.0%}")
        for e in rows
        if e["before"]
    ]
