"""Named faults. catalogue.yaml gives each its cause and its advice."""

import functools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from string import Template
from typing import Literal, TypeVar

from rocsmith.findings.signatures import Condition, sightings
from rocsmith.knowledge import known

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")
ANY_CARD = (
    "use a build that has code for your card. To learn whether an override helps, give "
    "`rocsmith triage` the log with the output of rocminfo."
)
"""The text for $override in advice, while the reader's card is unknown."""


@dataclass(frozen=True)
class FindingKind:
    """One entry of the catalogue."""

    severity: Severity
    cause: str
    fix: str
    user: str | None = None

    def advice(self, component: str | None = None, target: str | None = None) -> str:
        """Return the advice: a line for builders and, if the entry has one, a line for users."""
        names = {"component": component or "the software", "target": target or "the card's target"}
        fix, user = (
            Template(text).substitute(names, override=ANY_CARD)
            for text in (self.fix, self.user or "")
        )
        if not user:
            return fix[0].upper() + fix[1:]
        return f"If you build it: {fix}\nIf you only use it: {user}"


@dataclass(frozen=True)
class Finding:
    code: str
    severity: Severity
    message: str
    fix: str
    target: str | None = None
    in_base: bool = False
    """True if the fault is in a library of the base, which the subject needs."""
    detail: str = ""
    """What was seen. `message` is the cause of this kind of finding, and then this."""


@functools.cache
def catalogue() -> Mapping[str, FindingKind]:
    """Return every kind of finding by its code, with causes before their consequences."""
    return {code: FindingKind(**keys) for code, keys in known("findings/catalogue.yaml").items()}


def finding(
    code: str, detail: str, *, target: str | None = None, severity: Severity | None = None
) -> Finding:
    """Make a finding of a catalogued kind. `detail` says what was seen."""
    kind = catalogue()[code]
    fix = kind.advice(target=target)
    return Finding(
        code=code,
        severity=severity or kind.severity,
        message=f"{kind.cause} {detail}",
        fix=fix,
        target=target,
        detail=detail,
    )


def shared_advice(code: str, fixes: Iterable[str]) -> list[str]:
    """Return the lines of advice for findings of one kind, which may be of several targets."""
    distinct = set(fixes)
    return (distinct.pop() if len(distinct) == 1 else catalogue()[code].advice()).splitlines()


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
    """Return the codes of the findings that are errors."""
    return {found.code for found in findings if found.severity == "error"}


def in_log(
    log: str, *, target: str | None = None, only: Condition | None = None
) -> tuple[Finding, ...]:
    """Return one finding for each kind whose signature is in a log, quoting that line."""
    seen = sightings(log.encode(errors="replace"), only).items()
    return ranked(finding(code, f"The log says: {at.line}", target=target) for code, at in seen)
