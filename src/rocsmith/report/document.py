"""A result as JSON."""

import json
from collections.abc import Mapping
from dataclasses import asdict, fields
from itertools import groupby
from operator import itemgetter
from typing import Any

from rich.filesize import decimal

from rocsmith.build.plan import PlannedBuild
from rocsmith.miopen import kdb
from rocsmith.release.results import Result
from rocsmith.slim.sizes import Slimmed
from rocsmith.smoke.cases import Case
from rocsmith.spec.targets import Target

SCHEMA = 1
Report = Mapping[str, Any]
"""The content of report.json, or a part of it. The other reports are made from it."""
UNTESTED = "This release ran no test: its stack has no workloads, and its recipes no tests."
SIZE_HEADERS = ("Library", "Before", "After", "Left")
EVIDENCE = {
    "compiled": "The subject's own runtime loaded and launched kernels on a virtual GPU. "
    "No GPU ran them, so no result was checked, and a program's output and timings mean nothing.",
    "executed": "An interpreter ran the kernels' machine code on the CPU, with its memory accesses "
    "checked. A workload's results were compared with NumPy, and a program checks its own. No GPU "
    "ran anything, and the interpreter has not been compared with a card.",
    "hardware": "The subject's runtime ran on a real GPU. A workload's results were compared with "
    "NumPy, and a program checks its own.",
}


def evidence(result: Result) -> list[str]:
    """Return a sentence for each level that a case has, and for each that a device missed."""
    levels = {case.evidence for case in result.cases}
    said = [f"Evidence: {level}. {text}" for level, text in EVIDENCE.items() if level in levels]
    if result.status == "not-run":
        missed = (f"{device} at the level {level}" for device, level in result.unreached)
        said.append(f"This is not a pass: no case passed on {', or on '.join(missed)}.")
    if result.artifacts and result.builds and not result.cases:
        return [UNTESTED]
    if said or result.artifacts or result.error:
        return said
    return ["Only files were read. Nothing was run."]


def dumps(content: Mapping[str, Any]) -> str:
    return json.dumps({"schema": SCHEMA, **content}, indent=1) + "\n"


def log_name(case: Case) -> str:
    device = case.device.replace(":", "-")
    level = "" if case.evidence == "compiled" else f".{case.evidence}"
    return f"logs/{device}/{case.workload}{level}{'' if case.kernel_db else '.no-kernel-db'}.log"


def title_of(case: Report) -> str:
    """Return a title that is unique among the cases of one target."""
    marks = ["no kernel db"] * (not case["kernel_db"]) + ["GPU"] * (case["evidence"] == "hardware")
    return f"{case['workload']}{''.join(f' ({mark})' for mark in marks)}"


def by_code(report: Report) -> list[list[Report]]:
    return [list(group) for _, group in groupby(report["findings"], itemgetter("severity", "code"))]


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
    return {field.name: getattr(build, field.name) for field in fields(PlannedBuild)}


def of_result(result: Result) -> dict[str, Any]:
    return {
        "subject": result.subject,
        "status": result.status,
        "evidence": evidence(result),
        "findings": [asdict(each) for each in result.findings],
        "cases": [asdict(case) | {"log": log_name(case)} for case in result.cases],
        "workloads": [each.model_dump(mode="json") for each in result.workloads],
        "targets": [of_target(target) for target in result.targets],
        "builds": [of_build(each) for each in result.builds],
        "components": [asdict(each) for each in result.components],
        "repairs": [
            {"recipe": recipe, "cures": each.cures, "why": each.why, "targets": each.targets}
            for recipe, each in result.repairs
        ],
        "limits": [each.model_dump() for each in result.limits],
        "libraries": [asdict(each) for each in result.coverage],
        "cards": [asdict(each) for each in result.cards],
        "unjudged": result.unjudged,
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
