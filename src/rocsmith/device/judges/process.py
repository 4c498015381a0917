"""What the judges of one process share, and the recording of their findings."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from rocsmith.device.kernels import shortened
from rocsmith.device.observed import Place, Sighting, Trace
from rocsmith.device.refusals import Explainer
from rocsmith.findings import Finding, Severity, finding
from rocsmith.formats.tree import Tree

Event = dict[str, Any]


class Process:
    def __init__(self, trace: Trace, files: Tree, served: Mapping[str, str]) -> None:
        """`served` maps a target to the one whose code the subject's runtime loads for it."""
        self.trace, self.target = trace, trace.cards[-1]
        self.explainers = [
            Explainer(files, card, replace(card.as_sold(), name=served.get(card.name, card.name)))
            for card in trace.cards
        ]
        self.place: Place | None = None
        self.sighted: set[tuple[str, str, Place | None]] = set()
        self.argument_bytes: dict[str, int] = {}
        """What the caller gave to each kernel whose launch has not yet reached the card."""
        self.buffers: dict[int, str] = {}
        self.current_pass = ""
        self.launched: dict[str, None] = {}
        """The names of the kernels since the probe's pass or solver began."""

    @property
    def explainer(self) -> Explainer:
        """The explainer for the card under test."""
        return self.explainers[-1]

    def add(self, found: Finding | None, about: str) -> None:
        if found:
            self.record(Sighting(found, about, self.place))

    def record(self, seen: Sighting) -> None:
        """Record the first finding of a code about a thing. An error replaces a warning."""
        found, about = seen.found, seen.about
        if found.severity != "error":
            if seen.place and seen.key not in self.trace.faults:
                self.trace.warned[seen.key] = seen.place
        elif seen.place or (*seen.key, None) not in self.sighted:
            self.trace.sightings.append(seen)
        self.sighted.add((*seen.key, seen.place))
        kept = self.trace.faults.setdefault((found.code, about), found)
        if found.severity == "error" and kept.severity != "error":
            self.trace.faults[found.code, about] = found

    def fault(self, code: str, about: str, detail: str, severity: Severity | None = None) -> None:
        if (code, about, self.place) not in self.sighted:
            text = f"{shortened(about)} {detail}."
            self.add(finding(code, text, target=self.target.name, severity=severity), about)

    def stop(self, why: str) -> None:
        if self.place:
            self.trace.stopped.setdefault(self.place, why)

    def unmodelled(self, what: str) -> None:
        self.trace.unmodelled = self.trace.unmodelled or what
        self.stop(f"The virtual GPU does not model {what}.")
