"""Relating what a trace shows to the tests that were running."""

from collections.abc import Mapping
from dataclasses import replace

from rocsmith.check.running.suites.journal import Entry, Journal
from rocsmith.device.observed import Place, Sighting, Trace
from rocsmith.findings import Finding, finding

Tests = list[tuple[Journal, Entry]]


class Blame:
    """What happened during each test. A test that runs within another is found by its place."""

    def __init__(self, journals: Mapping[str, Journal], trace: Trace) -> None:
        self._journals, self._trace = journals, trace
        self.errors: dict[Entry, Finding] = {}
        self.stopped = {
            entry: why for place, why in trace.stopped.items() for _, entry in self.tests_at(place)
        }
        """Why the virtual GPU could not serve a test."""
        self.executing = {entry for place in trace.executing for _, entry in self.tests_at(place)}
        """The tests that ended while the interpreter was executing a kernel."""
        self._first_launch: dict[Journal, int] = {}
        for place in trace.first_launches.values():
            for journal, offset in self._enclosing(place):
                self._first_launch[journal] = min(offset, self._first_launch.get(journal, offset))

    def _enclosing(self, place: Place) -> list[tuple[Journal, int]]:
        """Return a place's journal and those that it was started from, the outermost first."""
        found: list[tuple[Journal, int]] = []
        while (journal := self._journals.get(place.journal)) and len(found) < len(self._journals):
            found.insert(0, (journal, place.offset))
            place = journal.parent
        return found

    def tests_at(self, place: Place) -> Tests:
        """Return the tests that were running, from the outermost to the one that has the row."""
        tests: Tests = []
        for journal, offset in self._enclosing(place):
            if entry := journal.entry_at(offset):
                tests.append((journal, entry))
                if not journal.only_starts_programs:
                    break
        return tests

    def follows_a_launch(self, journal: Journal, entry: Entry) -> bool:
        first = self._first_launch.get(journal)
        return first is not None and (entry.end is None or first < entry.end)

    def name_tests(self, *, excuses_zeros: bool) -> None:
        """Blame each error of the trace on its test, and name that test in the finding.

        An error that a test has provoked on purpose becomes a warning.
        """
        trace = self._trace
        kept: dict[tuple[str, str], Finding | None] = {}
        for seen in trace.sightings:
            tests = self.tests_at(seen.place) if seen.place else []
            found = _during(seen.found, tests[-1][1]) if tests else seen.found
            if tests and _is_provoked(seen, tests[-1][1]):
                provoked = finding("error-provoked", found.detail, target=found.target)
                trace.faults.setdefault((provoked.code, seen.about), provoked)
                kept.setdefault(seen.key, None)
                continue
            kept[seen.key] = kept.get(seen.key) or found
            if tests and not (excuses_zeros and seen.key in trace.from_zeros):
                self.errors.setdefault(tests[-1][1], seen.found)
        for key, first in kept.items():
            if first:
                trace.faults[key] = first
            else:
                trace.faults.pop(key, None)
                trace.from_zeros.discard(key)
        for key, place in trace.warned.items():
            is_warning = key in trace.faults and key not in kept
            if is_warning and (tests := self.tests_at(place)):
                trace.faults[key] = _during(trace.faults[key], tests[-1][1])


def _is_provoked(seen: Sighting, entry: Entry) -> bool:
    """Whether a test that did not fail has read the error, or has expected its child to die."""
    if entry.end is None or entry.status == "fail":
        return False
    return seen.was_noticed or (seen.is_fatal and "DeathTest" in entry.name)


def _during(found: Finding, entry: Entry) -> Finding:
    said = f" The test was {entry.name}."
    return replace(found, message=found.message + said, detail=found.detail + said)
