"""Making one row for each test, from the journals and the JUnit XML of a run."""

import posixpath
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import get_args

from rocsmith.check.running.diagnosis import Run
from rocsmith.check.running.suites.blame import Blame
from rocsmith.check.running.suites.journal import Entry, Journal
from rocsmith.check.running.suites.junit import XmlFile
from rocsmith.results.rows import Row, RowStatus, bounded
from rocsmith.results.verdict import CPU_OPTION

_UNCOMPUTED = f"It failed, but results that were not computed could explain that. Use {CPU_OPTION}."
_NOT_REACHED = "The run ended before this test."
_IN_A_KERNEL = "Time ran out while the CPU executed one of its kernels."
_OUT_OF_TIME = "The time of the whole run ran out during this test."
_ORDER: Sequence[RowStatus] = get_args(RowStatus)


@dataclass(frozen=True)
class Suite:
    """The tests of one run, which may be those of many programs."""

    run: Run
    journals: Mapping[str, Journal]
    files: Sequence[XmlFile]
    """The XML files in $ROCSMITH_OUT."""
    blame: Blame
    was_advancing: bool

    @cached_property
    def shown(self) -> list[Journal]:
        """The journals whose tests get rows. A test of GoogleTest or pytest answers for all that
        it starts, as it may expect a failure."""
        return [
            journal
            for journal in self.journals.values()
            if all(outer.only_starts_programs for outer, _ in self.blame.tests_at(journal.parent))
        ]

    @property
    def unreported(self) -> list[Journal]:
        """The outermost journals that the program has not itself reported in $ROCSMITH_OUT."""
        reported = {row.name for file in self.files for row in file.rows}
        return [
            journal
            for journal in self.shown
            if not self.blame.tests_at(journal.parent)
            and not any(entry.name in reported for entry in journal.entries[:1])
        ]

    @property
    def cut_short(self) -> list[str]:
        """The names of the tests that started and did not end, the innermost last."""
        return [entry.name for journal in self.shown if (entry := journal.running)]

    @property
    def timed_out_in_a_kernel(self) -> bool:
        return any(entry.timed_out for entry in self.blame.executing)

    @property
    def obstacle(self) -> str:
        """Why tests may be missing from the rows, if some may."""
        for file in (file for file in self.files if file.damage):
            return f"Cannot read the tests in $ROCSMITH_OUT/{file.name}: {file.damage}."
        for journal in self.shown:
            if journal.has_started and not journal.has_finished and not journal.running:
                return f"The run of {journal.program} ended between two tests, before its end."
        return ""

    @property
    def note(self) -> str:
        other = next((file.name for file in self.files if not file.is_junit), None)
        return f"$ROCSMITH_OUT/{other} is not JUnit XML, and adds no test." if other else ""

    def rows(self) -> tuple[Row, ...]:
        """Return the rows. A test that one program has run several times gets its worst."""
        worst: dict[tuple[str, str], Row] = {}
        for program, row in self._of_journals():
            old = worst.setdefault((program, row.name), row)
            worst[program, row.name] = min(old, row, key=_rank)
        worst |= self._of_files(worst)
        return _named_apart(worst)

    def _of_journals(self) -> Iterator[tuple[str, Row]]:
        within: dict[Entry, set[RowStatus]] = {}
        found: list[list[tuple[str, Row]]] = []
        for journal in reversed(self.shown):
            rows = []
            for entry in journal.entries:
                row, inner = self._row(journal, entry), within.get(entry)
                # The tests within one of CTest take its place, unless it fails for another cause.
                is_explained = inner and inner & {"fail", "not-run"}
                is_own = row.status in {"fail", "not-run"} and not is_explained
                if not inner or is_own or entry in self.blame.errors:
                    rows.append(row)
            started = {entry.name for entry in journal.entries}
            rows += (_unreached(row) for row in journal.planned if row.name not in started)
            for _, outer in self.blame.tests_at(journal.parent):
                within.setdefault(outer, set()).update(row.status for row in rows)
            found.append([(journal.program, row) for row in rows])
        for of_journal in reversed(found):
            yield from of_journal

    def _row(self, journal: Journal, entry: Entry) -> Row:
        blame, name = self.blame, entry.name
        ran_out = entry.end is None and self.run.finished.status is None
        if found := blame.errors.get(entry):
            return Row(name, "fail", bounded(f"{found.code}: {found.detail}\n{entry.message}"))
        if entry in blame.stopped:
            return Row(name, "not-run", bounded(blame.stopped[entry]))
        if (ran_out or entry.timed_out) and entry in blame.executing:
            return Row(name, "not-run", _IN_A_KERNEL)
        if entry.end is not None:
            row = Row(name, entry.status, entry.message)
        elif entry in blame.executing and self._outer_timed_out(journal):
            return Row(name, "not-run", _IN_A_KERNEL)
        elif ran_out and self.was_advancing and self._is_latest(journal):
            return Row(name, "not-run", _OUT_OF_TIME)
        else:
            how = "Time ran out, or its process ended," if ran_out else "Its process ended"
            row = Row(name, "fail", bounded(f"{how} during this test.\n{entry.message}"))
        return self._excused(row) if blame.follows_a_launch(journal, entry) else row

    def _outer_timed_out(self, journal: Journal) -> bool:
        return any(outer.timed_out for _, outer in self.blame.tests_at(journal.parent))

    def _is_latest(self, journal: Journal) -> bool:
        """Whether it was still running at the end. An earlier one may have crashed."""
        outer = self.blame.tests_at(journal.parent)
        if outer or journal.only_starts_programs:
            return all(entry.end is None for _, entry in outer)
        return journal is self.shown[-1]

    def _excused(self, row: Row) -> Row:
        if row.status != "fail" or self.run.trace.level != "compiled":
            return row
        return Row(row.name, "not-run", bounded(f"{_UNCOMPUTED}\n{row.message}"))

    def _of_files(self, known: Mapping[tuple[str, str], Row]) -> dict[tuple[str, str], Row]:
        """Return the rows of the XML files that do not only repeat a journal's."""
        if not any(file.rows for file in self.files):
            return {}
        entries = [entry for journal in self.shown for entry in journal.entries]
        names = {name for _, name in known} | {entry.name for entry in entries}
        failed = {entry.name for entry in entries if entry.status == "fail" or entry.end is None}
        failed |= {row.name for row in known.values() if row.status == "fail"}
        rows: dict[tuple[str, str], Row] = {}
        for file in self.files:
            count: Counter[str] = Counter()
            for row in file.rows:
                if row.name in (failed if row.status == "fail" else names):
                    continue
                count[row.name] += 1
                name = row.name if count[row.name] == 1 else f"{row.name} ({count[row.name]})"
                named = replace(row, name=name)
                rows[file.name, name] = self._excused(named) if self.run.trace.launches else named
        return rows


def _rank(row: Row) -> int:
    """xdist gives each worker the whole plan, so any run of a test counts before none."""
    return len(_ORDER) if row.message == _NOT_REACHED else _ORDER.index(row.status)


def _unreached(row: Row) -> Row:
    return replace(row, message=_NOT_REACHED) if row.status == "not-run" else row


def _named_apart(rows: Mapping[tuple[str, str], Row]) -> tuple[Row, ...]:
    """Put the program before each name that several programs have."""
    names = Counter(name for _, name in rows)
    files = Counter(map(posixpath.basename, {program for program, _ in rows}))

    def named(program: str, row: Row) -> Row:
        if names[row.name] == 1:
            return row
        file = posixpath.basename(program)
        return replace(row, name=f"{file if files[file] == 1 else program}: {row.name}")

    return tuple(named(program, row) for (program, _), row in rows.items())
