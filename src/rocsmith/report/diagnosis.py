"""What `triage` and `bisect` have found, for the terminal and as JSON."""

import json
import shlex
import textwrap
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from rich.text import Text

from rocsmith.check.bisect import Bisection, Culprit
from rocsmith.findings import catalogue
from rocsmith.lock import holds
from rocsmith.lock.model import Package
from rocsmith.report import terminal
from rocsmith.report.document import ReportTarget
from rocsmith.spec.targets import Target
from rocsmith.spec.workloads import Workload
from rocsmith.triage.reading import Triage

_WORKLOADS_SHOWN = 20


def of_triage(found: Triage, known: Sequence[Target]) -> dict[str, Any]:
    """Return the JSON document of `triage`."""
    matches = (ReportTarget.of(target) for target in known if target.name == found.target)
    match = next(matches, None)
    target = match.model_dump() if match else {"name": found.target}
    return {
        "cause": found.cause.code if found.cause else None,
        "advice": found.advice,
        "first_error": asdict(found.first_error) if found.first_error else None,
        "reproduce": found.reproduce,
        "findings": [asdict(finding) for finding in found.findings],
        "targets": [target] if found.target else [],
        "versions": [asdict(version) for version in found.versions],
        "workloads": [
            workload.model_dump(mode="json") | {"running": workload == found.running}
            for workload in found.workloads
        ],
        "notes": list(found.notes),
        **({"repro": str(found.repro)} if found.repro else {}),
    }


def show_triage(found: Triage) -> None:
    for finding in found.findings:
        likely = "  (the most likely cause)" if finding is found.cause else ""
        component = f"  in {finding.component}" if finding.component else ""
        severity = terminal.styled(finding.severity)
        terminal.line(Text.assemble(severity, f"  {finding.code}{component}{likely}"))
        shown = finding.message
        if finding.line:
            shown = f"{catalogue()[finding.code].cause}\n  Line {finding.line}: {finding.text}"
        terminal.line(f"  {shown}\n{textwrap.indent(finding.fix, '  ')}\n")
    terminal.line(f"Target: {found.target or 'not named in the log'}")
    if found.versions:
        rows = ((seen.name, seen.version, seen.release or "") for seen in found.versions)
        terminal.table(("Component", "Version", "ROCm"), rows)
    running_first = sorted(found.workloads, key=lambda workload: workload != found.running)
    first = running_first[:_WORKLOADS_SHOWN]
    terminal.line(f"Workloads: {len(found.workloads) or 'none'}")
    for workload in first:
        running = "  <- running at the failure" if workload == found.running else ""
        terminal.line(f"  {_in_short(workload)}{running}")
    if more := len(found.workloads) - len(first):
        terminal.line(f"  ... and {more} more, which --json lists.")
    for text in filter(None, (*found.notes, found.advice)):
        terminal.line(f"\n{text}")
    if error := found.first_error:
        terminal.line(f"\nThe first error is in line {error.line}:\n  {error.text}")
    if found.reproduce:
        terminal.line("\nTo reproduce it with no GPU, where the software is installed:")
        _command(found.reproduce)
    if found.repro:
        folder = shlex.quote(str(found.repro))
        terminal.line("\nRun it with:")
        _command(f"docker build -t repro {folder} && docker run --rm repro")


def _command(text: str) -> None:
    """Print a command on one line, however long, so that it can be copied."""
    terminal.console().print(f"  {terminal.escaped(text)}", soft_wrap=True)


def _in_short(workload: Workload) -> str:
    """Describe a workload in one line, without the keys that have their usual values."""
    keys = workload.model_dump(mode="json", exclude_defaults=True, exclude={"name", "op", "dtype"})
    usual = {"pad": {0}, "stride": {1}, "dilation": {1}}
    told = (
        f"{key} {value}"
        for key, value in keys.items()
        if key not in usual or set(value) != usual[key]
    )
    return f"{workload.op} {workload.dtype}, {', '.join(told)}".replace("'", "")


def _version(packages: Sequence[Package]) -> str | None:
    return packages[0].source_version if packages else None


def pins(blame: Bisection) -> dict[str, str]:
    """Return the text that holds the culprits at their good versions, for a stack and for apt.

    A package that only the bad lock has cannot be held.
    """
    good = (package for culprit in blame.culprits for package in culprit.good)
    held = [package for package in good if not package.is_tarball]
    entries = (
        package.model_dump(include={"suite", "path", "size", "sha256"})
        | {"date": package.date or blame.good.suites[package.suite].date}
        for package in held
    )
    stack = "".join(f"  - {json.dumps(entry)}\n" for entry in entries)
    apt = (holds.pin(package.name, package.version) for package in held)
    return {"stack": f"hold:\n{stack}" if stack else "", "apt": "\n".join(apt)}


def _package_names(culprit: Culprit) -> list[str]:
    return sorted({package.name for package in (*culprit.good, *culprit.bad)})


def of_blame(blame: Bisection) -> dict[str, Any]:
    """Return the JSON document of `bisect`."""
    return {
        "subject": blame.subject,
        "culprits": [
            {
                "source": culprit.source,
                "packages": _package_names(culprit),
                "good": _version(culprit.good),
                "bad": _version(culprit.bad),
            }
            for culprit in blame.culprits
        ],
        "changed": blame.changed,
        "trials": [
            {"moved": sorted(moved), "status": "fail" if failed else "pass"}
            for moved, failed in blame.trials
        ],
        "skipped": blame.skipped,
        "pins": pins(blame),
        "findings": [asdict(finding) for finding in blame.findings],
        "cases": [asdict(blame.case) | {"log": None}],
    }


def show_blame(blame: Bisection) -> None:
    case = blame.case
    terminal.line(f"{case.workload} fails on {case.device}, in {blame.subject}, because of:\n")
    rows = (
        (
            culprit.source,
            _version(culprit.good) or "absent",
            _version(culprit.bad) or "absent",
            " ".join(_package_names(culprit)),
        )
        for culprit in blame.culprits
    )
    terminal.table(("Source", "Good", "Bad", "Packages"), rows)
    terminal.line(f"\n{blame.findings[0].code}: {blame.findings[0].message}")
    terminal.line(
        f"\n{len(blame.trials)} trials among {blame.changed} changed sources. "
        f"{blame.skipped} mixes were skipped as not installable. Evidence: {case.evidence}."
    )
    held = pins(blame)
    if held["stack"]:
        terminal.line(
            f"\nAdd this to recipes/stacks/{blame.good.stack}.yaml, and run `rocsmith lock`:\n"
        )
        terminal.line(terminal.whole(held["stack"]))
        terminal.line("Or, in /etc/apt/preferences.d:\n")
        terminal.line(terminal.whole(held["apt"]))
