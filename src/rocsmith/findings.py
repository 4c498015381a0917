"""Named faults. The catalogue in findings.yaml gives each its cause, fix and log signatures."""

import functools
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import yaml

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")
QUOTED_CHARACTERS = 300


@dataclass(frozen=True)
class Kind:
    """One entry of the catalogue."""

    severity: Severity
    cause: str
    fix: str
    signatures: tuple[re.Pattern[str], ...]


@dataclass(frozen=True)
class Finding:
    code: str
    severity: Severity
    message: str
    fix: str
    target: str | None = None


@functools.cache
def catalogue() -> Mapping[str, Kind]:
    """Every kind of finding by its code, with causes before their consequences."""
    entries = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())
    return {
        code: Kind(
            entry["severity"],
            entry["cause"],
            entry["fix"],
            tuple(map(re.compile, entry.get("signatures", ()))),
        )
        for code, entry in entries.items()
    }


def finding(
    code: str, detail: str, *, target: str | None = None, severity: Severity | None = None
) -> Finding:
    """A finding of the catalogue, with what was seen."""
    kind = catalogue()[code]
    return Finding(code, severity or kind.severity, f"{kind.cause} {detail}", kind.fix, target)


def ranked(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Most likely cause first, each once."""
    codes = list(catalogue())
    return tuple(
        sorted(
            dict.fromkeys(findings),
            key=lambda found: (SEVERITIES.index(found.severity), codes.index(found.code)),
        )
    )


def in_log(log: str, *, target: str | None = None) -> tuple[Finding, ...]:
    """One finding for each kind whose signature is in a log, quoting the line that shows it."""
    found = []
    for code, kind in catalogue().items():
        if match := next(filter(None, (each.search(log) for each in kind.signatures)), None):
            found.append(finding(code, f"The log says: {_line_of(match)}", target=target))
    return ranked(found)


def _line_of(match: re.Match[str]) -> str:
    log = match.string
    start = max(log.rfind("\n", 0, match.start()) + 1, match.start() - QUOTED_CHARACTERS // 2)
    return log[start : start + QUOTED_CHARACTERS].partition("\n")[0].strip()
