"""What `triage` and `bisect` have found, for the terminal and as JSON."""

import json
import shlex
import textwrap
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from rich.text import Text

from rocsmith.check.bisect import Bisection
from rocsmith.findings import catalogue
from rocsmith.lock import holds
from rocsmith.lock.model import Package
from rocsmith.report import document, terminal
from rocsmith.spec.targets import Target
from rocsmith.spec.workloads import Workload
from rocsmith.triage.reading import Triage

_WORKLOADS_SHOWN = 20


def of_triage(found: Triage, known: Sequence[Target]) -> dict[str, Any]:
    named = (document.of_target(each) for each in known if each.name == found.target)
    target = next(named, {"name": found.target})
    return {
        "cause": found.cause.code if found.cause else None,
        "advice": found.advice,
        "findings": [asdict(each) for each in found.findings],
        "targets": [target] if found.target else [],
        "versions": [asdict(each) for each in found.versions],
        "workloads": [
            each.model_dump(mode="json") | {"running": each == found.running}
            for each in found.workloads
        ],
        "notes": list(found.notes),
        **({"repro": str(found.repro)} if found.repro else {}),
    }


def show_triage(found: Triage) -> None:
    for each in found.findings:
        cause = catalogue()[each.code].cause
        likely = "  (the most likely cause)" if each is found.cause else ""
        where = f"  in {each.component}" if each.component else ""
        severity = terminal.styled(each.severity)
        terminal.line(Text.assemble(severity, f"  {each.code}{where}{likely}"))
        shown = f"{cause}\n  Line {each.line}: {each.text}" if each.line else each.message
        terminal.line(f"  {shown}\n{textwrap.indent(each.fix, '  ')}\n")
    terminal.line(f"Target: {found.target or 'not named in the log'}")
    if found.versions:
        rows = ((each.name, each.version, each.release or "") for each in found.versions)
        terminal.table(("Component", "Version", "ROCm"), rows)
    first = sorted(found.workloads, key=lambda each: each != found.running)[:_WORKLOADS_SHOWN]
    terminal.line(f"Workloads: {len(found.workloads) or 'none'}")
    for workload in first:
        running = "  <- running at the failure" if workload == found.running else ""
        terminal.line(f"  {_in_short(workload)}{running}")
    if more := len(found.workloads) - len(first):
        terminal.line(f"  ... and {more} more, which --json lists.")
    for text in filter(None, (*found.notes, found.advice)):
        terminal.line(f"\n{text}")
    if found.repro:
        folder = shlex.quote(str(found.repro))
        terminal.line(f"\nRun it with: docker build -t repro {folder} && docker run --rm repro")


def _in_short(workload: Workload) -> str:
    keys = workload.model_dump(mode="json", exclude_defaults=True, exclude={"name", "op", "dtype"})
    usual = {"pad": {0}, "stride": {1}, "dilation": {1}}
    told = (f"{k} {v}" for k, v in keys.items() if k not in usual or set(v) != usual[k])
    return f"{workload.op} {workload.dtype}, {', '.join(told)}".replace("'", "")


def _version(packages: Sequence[Package]) -> str | None:
    return packages[0].source_version if packages else None


def pins(blame: Bisection) -> dict[str, str]:
    """Return the pins for a stack's YAML and for apt. A new package cannot be held."""
    held = [package for culprit in blame.culprits for package in culprit.good]
    entries = (
        each.model_dump(include={"suite", "path", "size", "sha256"})
        | {"date": each.date or blame.good.suites[each.suite].date}
        for each in held
        if not each.is_tarball
    )
    stack = "".join(f"  - {json.dumps(each)}\n" for each in entries)
    apt = (holds.pin(each.name, each.version) for each in held if not each.is_tarball)
    return {"stack": f"hold:\n{stack}" if stack else "", "apt": "\n".join(apt)}


def of_blame(blame: Bisection) -> dict[str, Any]:
    return {
        "subject": blame.subject,
        "culprits": [
            {
                "source": each.source,
                "packages": sorted({package.name for package in (*each.good, *each.bad)}),
                "good": _version(each.good),
                "bad": _version(each.bad),
            }
            for each in blame.culprits
        ],
        "changed": blame.changed,
        "trials": [
            {"moved": sorted(moved), "status": "fail" if failed else "pass"}
            for moved, failed in blame.trials
        ],
        "skipped": blame.skipped,
        "pins": pins(blame),
        "findings": [asdict(each) for each in blame.findings],
        "cases": [asdict(blame.case) | {"log": None}],
    }


def show_blame(blame: Bisection) -> None:
    case, content = blame.case, of_blame(blame)
    terminal.line(f"{case.workload} fails on {case.device}, in {blame.subject}, because of:\n")
    rows = (
        (e["source"], e["good"] or "absent", e["bad"] or "absent", " ".join(e["packages"]))
        for e in content["culprits"]
    )
    terminal.table(("Source", "Good", "Bad", "Packages"), rows)
    terminal.line(f"\n{blame.findings[0].code}: {blame.findings[0].message}")
    terminal.line(
        f"\n{len(blame.trials)} trials among {blame.changed} changed sources. "
        f"{blame.skipped} mixes were skipped as not installable. Evidence: {case.evidence}."
    )
    if held := content["pins"]["stack"]:
        terminal.line(
            f"\nAdd this to recipes/stacks/{blame.good.stack}.yaml, and run `rocsmith lock`:\n"
        )
        terminal.line(f"{held}\nOr, in /etc/apt/preferences.d:\n\n{content['pins']['apt']}")
