"""Following the journals of a run while it lasts, for its progress and its time limit."""

import json
import shutil
import time
from collections.abc import Callable
from pathlib import Path

from rocsmith.check.running.program_output import BoundedOutput
from rocsmith.check.running.suites.frameworks import FRAMEWORKS
from rocsmith.check.running.suites.journal import Journal
from rocsmith.device import pytest_journal
from rocsmith.device.testbed import Testbed
from rocsmith.device.virtual import TESTS
from rocsmith.formats.tree import is_regular

_PLUGIN = "rocsmith_journal"  # Also in test_frameworks.c.


class Follower(BoundedOutput):
    """Takes a program's output, and reads its journals. It is a `process.Watcher`."""

    def __init__(self, folder: Path, show: Callable[[str], None], *, limit_is_per_test: bool):
        super().__init__()
        self.journals: dict[str, Journal] = {}
        """By their names, which is in the order of their start."""
        self._folder, self._show, self._limit_is_per_test = folder, show, limit_is_per_test
        self._counted: dict[str, int] = {}
        self._done: set[tuple[str, str]] = set()
        self._failed = 0
        self._started = self._last_done = 0.0
        self.was_advancing = False
        """Whether a test has ended in the later half of the run so far."""

    def attached_to(self, bed: Testbed) -> Testbed:
        """Return a testbed in which the frameworks write their journals."""
        python = self._folder / "python"
        (about := python / f"{_PLUGIN}-1.dist-info").mkdir(parents=True)
        shutil.copyfile(pytest_journal.__file__, python / f"{_PLUGIN}.py")
        (about / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {_PLUGIN}\nVersion: 1\n")
        (about / "entry_points.txt").write_text(f"[pytest11]\n{_PLUGIN} = {_PLUGIN}\n")
        bed = bed.bind(self._folder, TESTS, writable=True)
        return bed.forcing({"rocsmith.follows_tests": "1"})

    def look(self) -> bool:
        """Show the progress, and return whether the time limit starts again."""
        before, now = len(self._done), time.monotonic()
        if not self._started:  # The run may have waited for its turn.
            self._started = self._last_done = now
        self.catch_up()
        running = [journal.running for journal in self.journals.values() if journal.running]
        if self._done or running:
            current = f", now {running[-1].name}" if running else ""
            self._show(f"{len(self._done):,} tests done, {self._failed:,} failed{current}")
        if has_advanced := len(self._done) > before:
            self._last_done = now
        self.was_advancing = self._last_done - self._started > now - self._last_done
        return has_advanced and self._limit_is_per_test

    def catch_up(self) -> None:
        for header in sorted(self._folder.glob("*.json")):
            if header.stem not in self.journals and (journal := _opened(header)):
                self.journals[header.stem] = journal
        for name, journal in self.journals.items():
            if journal.has_finished and not journal.only_starts_programs:
                continue
            journal.catch_up()
            for entry in journal.ended[self._counted.get(name, 0) :]:
                # A test that repeats for ever counts once. So does one that CTest runs by name.
                outer = self.journals.get(journal.parent.journal)
                wrapper = outer and outer.entry_at(journal.parent.offset)
                owner = outer if outer and wrapper and wrapper.name == entry.name else journal
                if (owner.program, entry.name) not in self._done:
                    self._done.add((owner.program, entry.name))
                    self._failed += entry.status == "fail"
            self._counted[name] = len(journal.ended)


def _opened(header: Path) -> Journal | None:
    """Return the journal of a header, or None while that is not whole."""
    try:
        fields = json.loads(header.read_text(errors="replace") if is_regular(header) else "")
        return FRAMEWORKS[fields["framework"]](header.with_suffix(""), fields)
    except (ValueError, LookupError, TypeError):
        return None
