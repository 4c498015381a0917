"""A journal: what one process of a test framework has written so far. See journals.c."""

import bisect
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any, ClassVar

from rocsmith.device.observed import Place
from rocsmith.formats.tree import is_regular
from rocsmith.results.rows import Row, RowStatus, bounded

_LONGEST_LINE = 1 << 16


@dataclass(eq=False, slots=True)
class Entry:
    """One run of one test. `start` and `end` are offsets in its journal."""

    name: str
    start: int
    end: int | None = None
    status: RowStatus = "pass"
    message: str = ""
    timed_out: bool = False
    """Whether the framework ended it, for taking too long."""

    def add(self, message: str) -> None:
        self.message = bounded(f"{self.message}\n{message}")


class Journal:
    """Reads a journal as it grows. Each framework has a subclass."""

    only_starts_programs: ClassVar[bool] = False
    """Whether the tests of a framework that one of its tests starts take that test's place."""

    def __init__(self, stem: Path, header: Mapping[str, Any]) -> None:
        self.stem = stem
        self.parent = Place(header["parent"], header["offset"])
        self.executable: str = header["program"]
        self.program = self.executable
        """What tells its tests from others of the same name."""
        self.folder: str = header["folder"]
        self.arguments = _words(header["arguments"])[1:]
        self.environment = dict(
            entry.partition("=")[::2] for entry in _words(header["environment"]) if "=" in entry[1:]
        )
        self.entries: list[Entry] = []
        self.ended: list[Entry] = []
        """The entries that have ended, in that order."""
        self.planned: list[Row] = []
        """The tests that are known by name, each with its row for if it never starts."""
        self.has_started = self.has_finished = False
        """A process that only lists its tests does neither."""
        self.offset = 0

    @property
    def xml(self) -> Path:
        return self.stem.with_suffix(".xml")

    @property
    def running(self) -> Entry | None:
        return self.entries[-1] if self.entries and self.entries[-1].end is None else None

    def catch_up(self) -> None:
        """Read the lines that have been finished since the last call."""
        if not is_regular(log := self.stem.with_suffix(".log")):
            return
        with log.open("rb") as file:
            file.seek(self.offset)
            while line := file.readline(_LONGEST_LINE):
                rest = line
                while rest and not rest.endswith(b"\n"):
                    rest = file.readline(_LONGEST_LINE)
                if not rest:
                    return
                self.offset = file.tell()
                self.see(line.decode(errors="replace").removesuffix("\n"))

    def entry_at(self, offset: int) -> Entry | None:
        """Return the test that had started last at an offset, unless it had ended."""
        index = bisect.bisect_right(self.entries, offset, key=attrgetter("start"))
        entry = self.entries[index - 1] if index else None
        return entry if entry and (entry.end is None or offset < entry.end) else None

    def begin(self, name: str) -> Entry:
        self.has_started = True
        self.entries.append(Entry(name, self.offset))
        return self.entries[-1]

    def end(self, entry: Entry) -> None:
        entry.end = self.offset
        self.ended.append(entry)

    def see(self, line: str) -> None:
        raise NotImplementedError

    def add_report(self, rows: Sequence[Row]) -> None:
        """Take what only the framework's own XML tells."""

    def listing(self, xml: str) -> Sequence[str]:
        """Return the arguments that make the program list its tests, if that can add any."""
        return ()

    def listed(self, output: str, rows: Iterable[Row]) -> Iterable[str]:
        """Return the names in a listing, from its output or from the rows of its XML."""
        return ()


def _words(hexadecimal: str) -> list[str]:
    return os.fsdecode(bytes.fromhex(hexadecimal)).split("\0")[:-1]
