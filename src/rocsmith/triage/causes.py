"""Deciding which lines that match a signature are causes, given the rest of the log."""

import functools
import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from rocsmith.findings import Severity, catalogue
from rocsmith.findings.signatures import Sighting, Signature, Signatures, faults
from rocsmith.formats.pasted import Window
from rocsmith.knowledge import known
from rocsmith.triage.backtraces import second_copies


@dataclass(frozen=True)
class Clue:
    """A line that shows a finding, with its line number."""

    signature: Signature
    number: int
    line: str
    severity: Severity


@functools.cache
def _signatures() -> Signatures:
    own = known("triage/signatures.yaml")
    return Signatures(faults(), own["faults"], own["contexts"])


def faults_in(data: bytes, start: int) -> Iterator[Sighting]:
    return (
        seen
        for seen in _signatures().first_matches(data, start)
        if seen.signature.code in catalogue()
    )


class CauseFinder:
    def __init__(self) -> None:
        self._contexts: set[str] = set()
        self._first: dict[Signature, tuple[int, str]] = {}

    def read(self, window: Window, data: bytes, start: int) -> None:
        """Scan a window. `data` is its text in UTF-8, and `start` the offset to scan from."""
        matches = _signatures().first_matches(data, start, skip=self._first.keys())
        for seen in itertools.chain(matches, itertools.islice(second_copies(data), 1)):
            number = window.first_line + data.count(b"\n", 0, seen.offset)
            self._first.setdefault(seen.signature, (number, seen.line))
            self._contexts.add(seen.signature.code)

    @property
    def error_codes(self) -> set[str]:
        """The errors that have been seen so far, whether or not they will count."""
        kinds = catalogue()
        return {code for code in self._contexts & kinds.keys() if kinds[code].severity == "error"}

    @property
    def is_nvidias(self) -> bool:
        """Whether the log is of a run on an NVIDIA card.

        Such a machine may have AMD graphics too, and ROCm's builds also print CUDA's words.
        """
        shown = self._contexts
        nvidia = "nvidia-card" in shown or ("cuda" in shown and "amd" not in shown)
        return nvidia and "rocm-ran" not in shown

    def clues(self) -> list[Clue]:
        """Return the best line for each kind of finding."""
        best: dict[str, Clue] = {}
        counted = list(self._counted())
        if any(clue.severity == "error" and not clue.signature.last_resort for clue in counted):
            counted = [clue for clue in counted if not clue.signature.last_resort]
        for clue in sorted(counted, key=lambda clue: (clue.severity != "error", clue.number)):
            best.setdefault(clue.signature.code, clue)
        # jit-failed is a fallback, so drop it if its line also shows a more specific error.
        if unnamed := best.get("jit-failed"):
            same = (
                clue
                for clue in best.values()
                if clue.number == unnamed.number and clue is not unnamed
            )
            if any(other.severity == "error" for other in same):
                del best["jit-failed"]
        return [] if self.is_nvidias else list(best.values())

    def _counted(self) -> Iterator[Clue]:
        shown = self._contexts | ({"amd"} if "rocm-ran" in self._contexts else set())
        for signature, (number, line) in self._first.items():
            if (kind := catalogue().get(signature.code)) and shown.issuperset(signature.needs):
                severity = kind.severity
                if shown.intersection(signature.doubted_by):
                    severity = "warning"
                elif shown.intersection(signature.confirmed_by):
                    severity = "error"
                yield Clue(signature, number, line, severity)
