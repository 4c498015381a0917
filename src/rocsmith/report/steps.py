"""Progress on stderr: live on a terminal, where it leaves nothing, and of slow steps in a log."""

import re
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from rich.console import RenderableType
from rich.filesize import decimal
from rich.progress import (
    BarColumn,
    Progress,
    SpinnerColumn,
    Task,
    TaskID,
    TextColumn,
    TimeElapsedColumn,
)
from rich.text import Text

from rocsmith import progress
from rocsmith.progress import Listener
from rocsmith.report.terminal import console, escaped, prose, show, whole

_CONTROL = re.compile(r"\x1b\[[\d;]*[A-Za-z]|[\0-\x08\x0a-\x1f\x7f-\x9f]")
_PLAIN_MARKS = 5
_HEARTBEAT_SECONDS = 120
_STATUS_SECONDS = 30
_SLOW_SECONDS = 30


class _Bytes(TextColumn):
    def render(self, task: Task) -> Text:
        done = f"{decimal(int(task.completed))} of {decimal(int(task.total))}" if task.total else ""
        return Text(done)


class _Steps(Progress):
    def get_renderables(self) -> Iterable[RenderableType]:
        """Give a step's status a line of its own, as a test's name is long."""
        for task in self.tasks:
            yield self.make_tasks_table([task])
            if status := task.fields.get("status"):
                yield Text(f"  {status}", no_wrap=True, overflow="ellipsis")


class TerminalProgress(Listener):
    def __init__(self, *, verbose: bool = False) -> None:
        self._verbose = verbose
        self._done = self._total = 0
        self._screen = screen = console(stderr=True)
        title = TextColumn("{task.description}", markup=False)
        columns = (SpinnerColumn(), title, BarColumn(20), _Bytes(""), TimeElapsedColumn())
        self._live = _Steps(
            *columns, console=screen, transient=True, disable=not screen.is_interactive
        )
        self._changing = threading.Lock()
        self._steps: dict[str, tuple[TaskID, float]] = {}
        """Each step's task, and when it started or last printed its status."""

    def note(self, text: str) -> None:
        show([prose(text)], self._screen)

    def count(self, done: int, total: int) -> None:
        self._done, self._total = done, total

    def status(self, title: str, text: str) -> None:
        title, text, now = escaped(title), " ".join(text.split()), time.monotonic()
        with self._changing:
            if title not in self._steps:
                return
            task, printed = self._steps[title]
            self._live.update(task, status=escaped(text))
            if self._live.disable and now - printed >= _STATUS_SECONDS:
                self._steps[title] = task, now
                self.note(f"{title}: {text}")

    def output(self, title: str, line: str) -> None:
        if self._verbose:
            show([whole(f"{title}: {_CONTROL.sub('', line)}")], self._screen)

    def _is_worth_a_line(self, started: float) -> bool:
        is_slow = time.monotonic() - started >= _SLOW_SECONDS
        return self._verbose or (self._live.disable and is_slow)

    def _position(self) -> str:
        return f" ({min(self._done + 1, self._total)} of {self._total})" if self._total else ""

    @contextmanager
    def step(self, title: str, total_bytes: int | None) -> Iterator[progress.Advance]:
        live, total = self._live, total_bytes
        title = escaped(title)
        with self._changing:
            started = time.monotonic()
            task = live.add_task(title + self._position(), total=total)
            self._steps[title] = task, started
            live.start()
        done = marks = 0

        def advance(count: int) -> None:
            nonlocal done, marks
            live.advance(task, count)
            done += count
            if total and live.disable and marks < done * _PLAIN_MARKS // total < _PLAIN_MARKS:
                marks = done * _PLAIN_MARKS // total
                if self._is_worth_a_line(started):
                    self.note(f"{title}: {decimal(done)} of {decimal(total)}")

        try:
            with self._heartbeat(title, started):
                yield advance
            if self._is_worth_a_line(started):
                took = f"{time.monotonic() - started:.1f} s"
                show([Text(f"{title}{self._position()}: {took}", "dim")], self._screen)
        finally:
            with self._changing:
                live.remove_task(task)
                self._steps.pop(title, None)
                # Release the terminal between steps, because `rocsmith shell` needs it.
                if not live.tasks and not live.disable:
                    live.stop()

    @contextmanager
    def _heartbeat(self, title: str, started: float) -> Iterator[None]:
        """Print a line now and then during a step, because CI systems end a silent job."""
        ended = threading.Event()

        def beat() -> None:
            while self._live.disable and not ended.wait(_HEARTBEAT_SECONDS):
                self.note(f"{title}: still at work after {time.monotonic() - started:.0f} s")

        threading.Thread(target=beat, daemon=True).start()
        try:
            yield
        finally:
            ended.set()
