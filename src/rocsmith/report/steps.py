"""Progress on stderr: live on a terminal, and plain lines elsewhere."""

import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from rich.filesize import decimal
from rich.progress import BarColumn, Progress, SpinnerColumn, Task, TextColumn, TimeElapsedColumn
from rich.text import Text

from rocsmith import progress
from rocsmith.report.terminal import console

_PLAIN_MARKS = 5
_HEARTBEAT_SECONDS = 120


class _Bytes(TextColumn):
    def render(self, task: Task) -> Text:
        done = f"{decimal(int(task.completed))} of {decimal(int(task.total))}" if task.total else ""
        return Text(done)


def showing_progress() -> AbstractContextManager[None]:
    return progress.listening(_Screen())


class _Screen:
    def __init__(self) -> None:
        self._screen = screen = console(stderr=True)
        title = TextColumn("{task.description}", markup=False)
        columns = (SpinnerColumn(), title, BarColumn(20), _Bytes(""), TimeElapsedColumn())
        self._live = Progress(
            *columns, console=screen, transient=True, disable=not screen.is_terminal
        )
        self._changing = threading.Lock()

    def note(self, text: str) -> None:
        self._screen.print(text, soft_wrap=True)

    @contextmanager
    def step(self, title: str, total_bytes: int | None) -> Iterator[progress.Advance]:
        live, total = self._live, total_bytes
        with self._changing:
            started, task = time.monotonic(), live.add_task(title, total=total)
            live.start()
        done = marks = 0

        def advance(count: int) -> None:
            nonlocal done, marks
            live.advance(task, count)
            done += count
            if total and live.disable and marks < done * _PLAIN_MARKS // total < _PLAIN_MARKS:
                marks = done * _PLAIN_MARKS // total
                self.note(f"{title}: {decimal(done)} of {decimal(total)}")

        try:
            with self._heartbeat(title, started):
                yield advance
            self._screen.print(f"{title} ({time.monotonic() - started:.1f} s)", style="dim")
        finally:
            with self._changing:
                live.remove_task(task)
                # Between steps the terminal is free, as `rocsmith shell` needs.
                if not live.tasks and not live.disable:
                    live.stop()

    @contextmanager
    def _heartbeat(self, title: str, started: float) -> Iterator[None]:
        """CI systems end a job that is silent for long."""
        ended = threading.Event()

        def beat() -> None:
            while self._live.disable and not ended.wait(_HEARTBEAT_SECONDS):
                self.note(f"{title}: still at work after {time.monotonic() - started:.0f} s")

        threading.Thread(target=beat, daemon=True).start()
        try:
            yield
        finally:
            ended.set()
