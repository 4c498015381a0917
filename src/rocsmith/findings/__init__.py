"""Named faults. catalogue.yaml gives each its cause, fix and log signatures."""

import functools
import itertools
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, TypeVar

import re2

from rocsmith.knowledge import known

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")
QUOTED_BYTES = 300
_MOST_TRIES = 300


@dataclass(frozen=True)
class FindingKind:
    """One entry of the catalogue."""

    severity: Severity
    cause: str
    fix: str
    signatures: tuple[str, ...]
    unless: str | None
    """A pattern for lines that match a signature but show a different fault."""


@dataclass(frozen=True)
class Finding:
    code: str
    severity: Severity
    message: str
    fix: str
    target: str | None = None
    in_base: bool = False
    """True if the fault is in a library of the base, which the subject needs."""


@functools.cache
def catalogue() -> Mapping[str, FindingKind]:
    """Return every kind of finding by its code, with causes before their consequences."""
    entries = known("findings/catalogue.yaml")
    return {
        code: FindingKind(
            entry["severity"],
            entry["cause"],
            entry["fix"],
            tuple(entry.get("signatures", ())),
            entry.get("unless"),
        )
        for code, entry in entries.items()
    }


def finding(
    code: str, detail: str, *, target: str | None = None, severity: Severity | None = None
) -> Finding:
    """Make a finding of a catalogued kind. `detail` says what was seen."""
    kind = catalogue()[code]
    return Finding(code, severity or kind.severity, f"{kind.cause} {detail}", kind.fix, target)


F = TypeVar("F", bound=Finding)


def ranked(findings: Iterable[F]) -> tuple[F, ...]:
    """Return each finding once, with the most likely cause first."""
    codes = list(catalogue())
    return tuple(
        sorted(
            dict.fromkeys(findings),
            key=lambda found: (
                SEVERITIES.index(found.severity),
                found.in_base,
                codes.index(found.code),
            ),
        )
    )


def errors_in(findings: Iterable[Finding]) -> set[str]:
    return {each.code for each in findings if each.severity == "error"}


def in_log(log: str, *, target: str | None = None) -> tuple[Finding, ...]:
    """Return one finding for each kind whose signature is in a log, quoting that line."""
    seen = sightings(log.encode(errors="replace")).items()
    return ranked(finding(code, f"The log says: {at.line}", target=target) for code, at in seen)


@dataclass(frozen=True)
class Sighting:
    offset: int
    line: str


def sightings(log: bytes, start: int = 0) -> dict[str, Sighting]:
    """Return where each kind of finding first shows in a log. The time is linear in its size."""
    signatures, codes = _signatures()
    found: dict[str, Sighting] = {}
    for index in signatures.Match(log) or ():
        code, unless = codes[index], catalogue()[codes[index]].unless
        for match in itertools.islice(signatures.re(index).finditer(log, start), _MOST_TRIES):
            line = _line_at(log, match.start())
            if not (unless and re.search(unless, line)):
                if code not in found or match.start() < found[code].offset:
                    found[code] = Sighting(match.start(), line)
                break
    return found


@functools.cache
def _signatures() -> tuple[re2.Filter, list[str]]:
    signatures, codes = re2.Filter(), []
    for code, kind in catalogue().items():
        for pattern in kind.signatures:
            signatures.Add(pattern.encode())
            codes.append(code)
    signatures.Compile()
    return signatures, codes


def _line_at(log: bytes, offset: int) -> str:
    earliest = max(offset - QUOTED_BYTES // 2, 0)
    start = log.rfind(b"\n", earliest, offset) + 1 or earliest
    line = log[start : start + QUOTED_BYTES].partition(b"\n")[0].decode(errors="ignore")
    return re.sub(r"[\0-\x1f\x7f-\x9f]", " ", line).strip()
