"""Triage of a log, in one pass. Nothing in the log is ever run."""

import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import re2

from rocsmith.findings import Finding, catalogue, ranked
from rocsmith.formats.pasted import Pasted, Window
from rocsmith.libraries.mentions import MOST, Mention, Mentions
from rocsmith.spec.targets import Targets, advised
from rocsmith.spec.workloads import Workload
from rocsmith.triage.causes import CauseFinder, Clue, faults_in
from rocsmith.triage.components import ComponentFinder
from rocsmith.triage.rules import RULES
from rocsmith.triage.target import TargetFinder
from rocsmith.triage.unexplained import FirstErrorFinder, LoggedLine
from rocsmith.triage.versions import LoggedVersion, VersionFinder

_SYMPTOMS = re2.compile(RULES["symptoms"].encode())
_NO_CODE = ""


@dataclass(frozen=True)
class LogFinding(Finding):
    """A finding, with the line of the log that shows it."""

    line: int | None = None
    text: str | None = None
    component: str | None = None


@dataclass(frozen=True)
class Triage:
    findings: tuple[LogFinding, ...]
    target: str | None
    versions: tuple[LoggedVersion, ...]
    workloads: tuple[Workload, ...]
    running: Workload | None
    """The last workload that was mentioned before the failure."""
    notes: tuple[str, ...]
    """What could not be read or replayed exactly, and what a reproduction took in its place."""
    advice: str | None = None
    """What to ask for, when the log shows no cause."""
    repro: Path | None = None
    """The folder of the reproduction, if one was asked for."""
    first_error: LoggedLine | None = None
    """The first line that reports an error, when the log shows no cause."""
    reproduce: str | None = None
    """The rocsmith command that would reproduce the failure, when the log shows no cause."""

    @property
    def cause(self) -> LogFinding | None:
        return next((found for found in self.findings if found.severity == "error"), None)


def triage(file: IO[bytes], table: Targets) -> Triage:
    """Read a log, and return its findings, target, versions and workloads."""
    pasted, reader = Pasted(file), _LogReader(table)
    for window in pasted.windows():
        reader.read(window)
    name = None if reader.causes.is_nvidias else reader.target.name
    seen = [_finding(clue, reader.components, name) for clue in reader.causes.clues()]
    seen = [advised(found, table.processors.get(name or "")) for found in seen]
    seen += (LogFinding(**vars(found)) for found in reader.versions.findings())
    findings = ranked(seen)
    errors = [found.code for found in findings if found.severity == "error"]
    if mention := next(filter(None, map(reader.running.get, [*errors, _NO_CODE])), None):
        reader.mentions.keep(mention)
    workloads = reader.mentions.workloads()
    first_error = None if errors else reader.errors.error
    reproduce = None
    if not errors and not reader.causes.is_nvidias and (first_error or workloads):
        processor = table.processors.get(name or "")
        reproduce = reader.errors.reproduction(
            target=name if processor and not processor.audit_only else None,
            workloads=_name_of(file) if workloads else None,
        )
    return Triage(
        findings=findings,
        target=name,
        versions=reader.versions.versions,
        workloads=tuple(dict.fromkeys(workloads.values())),
        running=workloads.get(mention or ()),
        notes=tuple(_notes(pasted, reader.mentions)),
        advice=None if errors else _without_a_cause(reader),
        first_error=first_error,
        reproduce=reproduce,
    )


def _name_of(file: IO[bytes]) -> str:
    name = getattr(file, "name", None)
    return name if isinstance(name, str) and Path(name).is_file() else "FILE"


def _finding(clue: Clue, components: ComponentFinder, target: str | None) -> LogFinding:
    code = clue.signature.code
    component = components.of_line(clue.line, else_miopen=code not in RULES["not_miopens"])
    said = f"{f'In {component}, the' if component else 'The'} log says: {clue.line}"
    return LogFinding(
        code=code,
        severity=clue.severity,
        message=f"{catalogue()[code].cause} {said}",
        fix=components.advice(code, clue.line, component, target),
        target=target,
        detail=said,
        line=clue.number,
        text=clue.line,
        component=component,
    )


def _without_a_cause(reader: "_LogReader") -> str:
    if reader.causes.is_nvidias:
        return (
            "The log shows CUDA and no use of an AMD GPU, so it has no ROCm cause. If the machine "
            "has an AMD card, add the output of rocminfo."
        )
    return (
        "The cause is not known: no line shows an error that rocsmith knows. Ask for the output "
        f"of rocminfo, and the whole output of a run with {reader.components.logging}"
    )


def _notes(pasted: Pasted, mentions: Mentions) -> Iterator[str]:
    if pasted.damage:
        yield f"The file is damaged or cut off, and was read up to there: {pasted.damage}."
    if pasted.is_binary:
        yield "The file is binary, and no text. Unpack it first, if it is an archive."
    elif pasted.is_blank:
        yield "The file is empty."
    if mentions.overflowed:
        yield f"Only the first {MOST:,} distinct mentions of workloads were read."
    yield from mentions.notes


class _LogReader:
    def __init__(self, table: Targets) -> None:
        self.causes, self.components = CauseFinder(), ComponentFinder()
        self.errors = FirstErrorFinder()
        self.running: dict[str, Mention] = {}
        """For each finding's code, the workload that was mentioned last before the finding."""
        self.mentions, self.target, self.versions = Mentions(), TargetFinder(table), VersionFinder()
        self._last: Mention | None = None

    def read(self, window: Window) -> None:
        data = window.text.encode()
        self.target.read(window.text, data)
        self.versions.read(window.text, data)
        mentioned = self.mentions.read(window)
        start = len(window.text[: window.start].encode())
        self.causes.read(window, data, start)
        self.errors.read(window, data, start)
        self.components.read(data)
        if self._last or mentioned:
            first = start if self._last else len(window.text[: mentioned[0][0]].encode())
            self._find_running(window, data, first, mentioned)
        self._last = mentioned[-1][1] if mentioned else self._last

    def _find_running(
        self, window: Window, data: bytes, start: int, mentioned: list[tuple[int, Mention]]
    ) -> None:
        found = faults_in(data, start) if self.causes.error_codes - self.running.keys() else ()
        offsets = {
            seen.signature.code: seen.offset
            for seen in sorted(found, key=lambda seen: -seen.offset)
        }
        if _NO_CODE not in self.running and (symptom := _SYMPTOMS.search(data, start)):
            offsets[_NO_CODE] = symptom.start()
        for code in offsets.keys() - self.running.keys():
            # A match past the window's end is found again in the next window.
            if (at := len(data[: offsets[code]].decode(errors="ignore"))) < window.end:
                index = bisect.bisect_right(mentioned, at, key=lambda pair: pair[0])
                if before := mentioned[index - 1][1] if index else self._last:
                    self.running[code] = before
