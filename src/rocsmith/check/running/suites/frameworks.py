"""The journals of GoogleTest, CTest and pytest."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from rocsmith.check.running.suites.journal import Entry, Journal
from rocsmith.results.rows import Row, bounded

_OUTSIDE = "(outside the tests)"
# How the messages of GoogleTest's assertions start. That of a skip is the author's own.
_ASSERTION = re.compile(
    r"^(?:Expected\b|Value of:|Failed$|The difference between |Death test:|Error:"
    r"|(?:Unknown )?C\+\+ exception |.* evaluates to false)",
    re.MULTILINE,
)
_CTEST_START = re.compile(r" +Start +(\d+): (.*?)(?: \(run \d+/\d+\))?")
_CTEST_END = re.compile(r" *(?:\d+/\d+ +)?Test +#(\d+): ")
_CTEST_RESULT = re.compile(r"   (Passed) +[\d.]+ sec$|\*\*\*(\w.*?)(?: +[\d.]+ sec)?$")
_CTEST_LISTED = re.compile(r"^ +Test +#\d+: (.*?)(?: \(Disabled\))?$", re.MULTILINE)


class GoogleTest(Journal):
    """GoogleTest's stream of events, which no change of its console's listener affects.

    The stream says the same of a skip as of a failure, and the XML tells them apart. Without XML,
    the result of the test's suite and the form of its messages do.
    """

    def __init__(self, stem: Path, header: Mapping[str, Any]) -> None:
        super().__init__(stem, header)
        self._suite, self._first_of_suite = "", 0
        self._outside = ""
        """The last message that came while no test was running."""

    def see(self, line: str) -> None:
        fields = dict(field.partition("=")[::2] for field in line.split("&"))
        name, passed = line.partition("&name=")[2], fields.get("passed") == "1"
        match fields.get("event"), self.running:
            case "TestProgramStart", _:
                self.has_started = True
            case "TestCaseStart", _:
                self._suite, self._first_of_suite = name, len(self.entries)
            case "TestStart", _:
                self.begin(f"{self._suite}.{name}")
            case "TestPartResult", entry:
                self._add_message(entry, fields)
            case "TestEnd", Entry() as entry:
                self._end_test(entry, passed=passed)
            case "TestCaseEnd", _:
                self._settle(self.entries[self._first_of_suite :], self._suite, passed=passed)
                self._outside = ""
            case "TestIterationEnd", _:
                if not passed and not any(entry.status == "fail" for entry in self.entries):
                    self._fail_outside(_OUTSIDE)
            case "TestProgramEnd", _:
                self.has_finished = True

    def _add_message(self, entry: Entry | None, fields: Mapping[str, str]) -> None:
        text = unquote(fields.get("message", "")).strip()
        said = f"{unquote(fields.get('file', ''))}:{fields.get('line')}\n{text}"
        if not entry:
            self._outside = said
        elif not text.startswith("Succeeded"):
            entry.add(said)
            entry.status = "fail" if _ASSERTION.search(text) else entry.status

    def _end_test(self, entry: Entry, *, passed: bool) -> None:
        if passed:
            entry.status, entry.message = "pass", ""
        elif entry.status != "fail":
            entry.status = "skip"
        self.end(entry)

    def _settle(self, entries: Sequence[Entry], suite: str, *, passed: bool) -> None:
        unclear = [entry for entry in entries if entry.status != "pass"]
        if passed:
            for entry in unclear:
                entry.status = "skip"
        elif _ASSERTION.search(self._outside) or not unclear:
            self._fail_outside(f"{suite}.{_OUTSIDE}")
        elif not any(entry.status == "fail" for entry in unclear):
            for entry in unclear:
                entry.status = "fail"

    def _fail_outside(self, name: str) -> None:
        entry = self.begin(name)
        entry.status = "fail"
        entry.add(self._outside)
        self.end(entry)

    def add_report(self, rows: Sequence[Row]) -> None:
        reported = {row.name: row for row in rows}
        last_runs = {entry.name: entry for entry in self.entries if _OUTSIDE not in entry.name}
        if not self.has_finished or not last_runs.keys() <= reported.keys():
            return  # It is a listing, or a file that a test has written.
        for name, entry in last_runs.items():
            if entry.status != "pass":
                entry.status = "skip" if reported[name].status == "skip" else "fail"
        # If an environment skips, the XML shows the tests that never started as completed.
        self.planned = [
            Row(row.name, "skip", row.message)
            for row in rows
            if row.name not in last_runs and row.status != "fail"
        ]

    def listing(self, xml: str) -> Sequence[str]:
        filters = [word for word in self.arguments if word.startswith("--gtest_filter=")]
        names_one = filters and not re.search(r"[*?:]|=-|=$", filters[-1])
        if not self.has_started or (names_one and self.entries):
            return ()
        return (*self.arguments, "--gtest_list_tests", f"--gtest_output=xml:{xml}")

    def listed(self, output: str, rows: Iterable[Row]) -> Iterable[str]:
        """A listing also has the disabled tests, and those of other shards."""
        names = [row.name for row in rows]
        if "--gtest_also_run_disabled_tests" not in self.arguments:
            disabled = re.compile(r"(?:^|[./])DISABLED_").search
            self.planned += (
                Row(name, "skip", "It is disabled.") for name in filter(disabled, names)
            )
            names = [name for name in names if not disabled(name)]
        shard = [
            self.environment.get(f"GTEST_{key}", "") for key in ("SHARD_INDEX", "TOTAL_SHARDS")
        ]
        if all(map(str.isdecimal, shard)):
            return names[int(shard[0]) :: max(int(shard[1]), 1)]
        return names


class CTest(Journal):
    """The log of `ctest --output-log`, which is written even with --quiet."""

    only_starts_programs = True

    def __init__(self, stem: Path, header: Mapping[str, Any]) -> None:
        super().__init__(stem, header)
        self.program = self.folder
        self._by_number: dict[str, Entry] = {}
        self._ending: Entry | None = None
        """The test whose result is next. CTest 3 may put that on a line of its own."""

    def see(self, line: str) -> None:
        if line.startswith("Test project ") and not self.entries:
            self.program = line.removeprefix("Test project ")
        elif started := _CTEST_START.fullmatch(line):
            if earlier := self._by_number.get(started[1]):
                earlier.status = "skip"  # With --repeat, CTest goes by the last run.
            self._by_number[started[1]] = self.begin(started[2])
            self.has_finished = False
        elif line.startswith("Total Test time"):
            self.has_finished = True
        elif ending := _CTEST_END.match(line):
            self._ending = self._by_number.get(ending[1])
        if (entry := self._ending) and entry.end is None and (said := _CTEST_RESULT.search(line)):
            if result := said[2]:
                is_skipped = result.startswith(("Skipped", "Not Run (Disabled)"))
                entry.status = "skip" if is_skipped else "fail"
                entry.timed_out = result.startswith("Timeout")
                entry.add(f"CTest says: {result.strip()}")
            self.end(entry)

    def add_report(self, rows: Sequence[Row]) -> None:
        if not self.entries:  # The user has taken the log for a file of their own.
            self.planned, self.has_finished = list(rows), True
        messages = {row.name: row.message for row in rows}
        for entry in self.entries:
            if entry.status == "fail" and (message := messages.get(entry.name)):
                entry.message = bounded(f"CTest says: {message}")

    def listing(self, xml: str) -> Sequence[str]:
        own = {"--output-log", "--output-junit", "-O"}
        before = ["", *self.arguments]
        kept = (
            word
            for previous, word in zip(before, self.arguments, strict=False)
            if not {previous, word} & own and word not in {"-Q", "--quiet"}
        )
        return ("-N", *kept) if self.entries else ()

    def listed(self, output: str, rows: Iterable[Row]) -> Iterable[str]:
        names: list[str] = _CTEST_LISTED.findall(output)
        return names


class Pytest(Journal):
    """What device/pytest_journal.py writes."""

    def see(self, line: str) -> None:
        try:
            event, name, *message = map(str, json.loads(line))
        except (ValueError, TypeError):
            return
        match event, self.running:
            case "program", _:
                self.program = name
            case "plan", _:
                self.planned.append(Row(name, "not-run"))
            case "start", _:
                self.begin(name)
            case "fail" | "skip", Entry() as entry:
                entry.status = "fail" if "fail" in {event, entry.status} else "skip"
                entry.add("".join(message))
            case "end", Entry() as entry:
                self.end(entry)
            case "finish", _:
                self.has_finished = True


FRAMEWORKS: Mapping[str, type[Journal]] = {"gtest": GoogleTest, "ctest": CTest, "pytest": Pytest}
