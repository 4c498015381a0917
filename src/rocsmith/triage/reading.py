"""One pass over a log. Nothing in it is ever run."""

import bisect
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

import re2

from rocsmith.findings import Finding, catalogue, finding, ranked, sightings
from rocsmith.formats.pasted import Pasted, Window
from rocsmith.miopen.mentions import MOST, Mention, Mentions
from rocsmith.spec.targets import Targets
from rocsmith.spec.workloads import Workload
from rocsmith.triage.rules import RULES
from rocsmith.triage.target import TargetFinder
from rocsmith.triage.versions import LoggedVersion, VersionFinder

_SYMPTOMS = re2.compile(RULES["symptoms"].encode())
_NO_CODE = ""
_REASONS_SHOWN = 10


@dataclass(frozen=True)
class LogFinding(Finding):
    """A finding, with the line of the log that shows it."""

    line: int | None = None
    text: str | None = None


@dataclass(frozen=True)
class Triage:
    findings: tuple[LogFinding, ...]
    target: str | None
    versions: tuple[LoggedVersion, ...]
    workloads: tuple[Workload, ...]
    running: Workload | None
    """The last workload that was mentioned before the failure."""
    notes: tuple[str, ...]
    """What could not be read, and the defaults that a reproduction took in its place."""
    repro: Path | None = None
    """The folder of the reproduction, if one was asked for."""

    @property
    def cause(self) -> LogFinding | None:
        return next((each for each in self.findings if each.severity == "error"), None)

    @property
    def advice(self) -> str | None:
        if self.cause:
            return None
        return (
            "The cause is not known: no line shows an error that rocsmith knows. Ask for the whole "
            f"output of a run with {RULES['logging']}"
        )


def triage(file: IO[bytes], table: Targets) -> Triage:
    pasted, reader = Pasted(file), _LogReader(table)
    for window in pasted.windows():
        reader.read(window)
    name = reader.target.name
    seen = [replace(each, target=name) for each in reader.seen.values()]
    seen += (LogFinding(**vars(each)) for each in reader.versions.findings())
    findings = ranked(seen)
    errors = [each.code for each in findings if each.severity == "error"]
    if mention := next(filter(None, map(reader.running.get, [*errors, _NO_CODE])), None):
        reader.mentions.keep(mention)
    workloads = reader.mentions.workloads()
    return Triage(
        findings,
        name,
        reader.versions.versions,
        tuple(dict.fromkeys(workloads.values())),
        workloads.get(mention or ()),
        tuple(_notes(pasted, reader.mentions)),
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
    yield from (f"Not taken as a workload: {why}" for why in mentions.unreadable[:_REASONS_SHOWN])


class _LogReader:
    def __init__(self, table: Targets) -> None:
        self.seen: dict[str, LogFinding] = {}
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
        for code, sighting in sightings(data, start).items():
            if code not in self.seen:
                line = window.line_at(len(data[: sighting.offset].decode()))
                found = finding(code, f"The log says: {sighting.line}")
                self.seen[code] = LogFinding(**vars(found), line=line, text=sighting.line)
        if self._last or mentioned:
            first = start if self._last else len(window.text[: mentioned[0][0]].encode())
            self._find_running(window, data, first, mentioned)
        self._last = mentioned[-1][1] if mentioned else self._last

    def _find_running(
        self, window: Window, data: bytes, start: int, mentioned: list[tuple[int, Mention]]
    ) -> None:
        errors = {code for code in self.seen if catalogue()[code].severity == "error"}
        found = sightings(data, start) if errors - self.running.keys() else {}
        offsets = {code: each.offset for code, each in found.items()}
        if _NO_CODE not in self.running and (symptom := _SYMPTOMS.search(data, start)):
            offsets[_NO_CODE] = symptom.start()
        for code in offsets.keys() - self.running.keys():
            # What lies past the window's end comes again in the next.
            if (at := len(data[: offsets[code]].decode())) < window.end:
                index = bisect.bisect_right(mentioned, at, key=lambda each: each[0])
                if before := mentioned[index - 1][1] if index else self._last:
                    self.running[code] = before
