"""Finding the lines of a log that match a signature, in time linear in the log's size."""

import functools
import itertools
import re
from collections.abc import Callable, Collection, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import re2

from rocsmith.knowledge import known

_QUOTED_BYTES = 300
_MOST_TRIES = 300
_NEARBY = 6000


@dataclass(frozen=True)
class Signature:
    """One pattern. signatures.yaml explains the fields."""

    code: str
    pattern: str
    unless: str | None = None
    needs: tuple[str, ...] = ()
    doubted_by: tuple[str, ...] = ()
    confirmed_by: tuple[str, ...] = ()
    last_resort: bool = False
    ambiguous: bool = False
    said_by: str | None = None
    quote: tuple[str, ...] = ()


@dataclass(frozen=True)
class Sighting:
    """The place where a signature matched in a log."""

    signature: Signature
    offset: int
    line: str
    """The line to quote, which is at `offset`."""
    matched: str
    """The line that has the signature."""


Condition = Callable[[Signature, str], bool]
"""Whether a line that matches a signature counts."""


class Signatures:
    """A set of signatures that are searched for in one pass."""

    def __init__(self, *tables: Mapping[str, Sequence[Mapping[str, Any]]]) -> None:
        self._all = [signature for table in tables for signature in _listed(table)]
        self._filter = re2.Filter()
        for signature in self._all:
            self._filter.Add(signature.pattern.encode())
        self._filter.Compile()

    def first_matches(
        self,
        log: bytes,
        start: int = 0,
        skip: Container[Signature] = (),
        only: Condition | None = None,
    ) -> Iterator[Sighting]:
        """Yield the first line that each signature matches."""
        for index in sorted(self._filter.Match(log) or ()):
            if (signature := self._all[index]) in skip:
                continue
            for match in itertools.islice(self._filter.re(index).finditer(log, start), _MOST_TRIES):
                line = _line_at(log, match.start())
                if signature.unless and re.search(signature.unless, line):
                    continue
                if not only or only(signature, line):
                    offset = _most_telling(log, match.start(), signature.quote)
                    yield Sighting(signature, offset, _line_at(log, offset), line)
                    break


@functools.cache
def faults() -> Mapping[str, Any]:
    """Return the signatures that fail a run, as signatures.yaml has them."""
    table: Mapping[str, Any] = known("findings/signatures.yaml")
    return table


@functools.cache
def _fault_signatures() -> Signatures:
    return Signatures(faults())


@functools.cache
def _speakers() -> Sequence[re.Pattern[str]]:
    return [re.compile(pattern) for pattern in known("findings/speakers.yaml")]


def said_by_rocm(loaded: Collection[str]) -> Condition:
    """Return a condition that accepts an ambiguous line only if a ROCm component printed it.

    `loaded` has the paths of the run's libraries.
    """

    def holds(signature: Signature, line: str) -> bool:
        if not (signature.ambiguous or signature.needs):
            return True
        if signature.said_by and any(signature.said_by in path for path in loaded):
            return True
        return any(speaker.search(line) for speaker in _speakers())

    return holds


def sightings(log: bytes, only: Condition | None = None) -> dict[str, Sighting]:
    """Return where each kind of finding first shows in the output of a run."""
    seen = _fault_signatures().first_matches(log, only=only)
    return {
        sighting.signature.code: sighting
        for sighting in sorted(seen, key=lambda sighting: -sighting.offset)
    }


def _listed(table: Mapping[str, Sequence[Mapping[str, Any]]]) -> Iterator[Signature]:
    for code, groups in table.items():
        for group in groups:
            keys = {key: value for key, value in group.items() if key != "any"}
            for key in keys.keys() & {"needs", "doubted_by", "confirmed_by", "quote"}:
                keys[key] = (keys[key],) if isinstance(keys[key], str) else tuple(keys[key])
            yield from (Signature(code, pattern, **keys) for pattern in group["any"])


def _most_telling(log: bytes, offset: int, patterns: Sequence[str]) -> int:
    """Return the offset of the line to quote: the first of `patterns` nearby, or else `offset`."""
    start, end = max(offset - _NEARBY, 0), offset + _NEARBY
    found = (re.compile(pattern.encode()).search(log, start, end) for pattern in patterns)
    return next((match.start() + 1 for match in found if match), offset)


def _line_at(log: bytes, offset: int) -> str:
    earliest = max(offset - _QUOTED_BYTES // 2, 0)
    start = log.rfind(b"\n", earliest, offset) + 1 or earliest
    line = log[start : start + _QUOTED_BYTES].partition(b"\n")[0].decode(errors="ignore")
    return re.sub(r"[\0-\x1f\x7f-\x9f]", " ", line).strip()
