"""Progress on stderr: live on a terminal, and plain lines elsewhere."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.filesize import decimal
from rich.progress import BarColumn, Progress, SpinnerColumn, Task, TextColumn, TimeElapsedColumn
from rich.text import Text

from rocsmith import progress
from rocsmith.report.terminal import console

_PLAIN_MARKS = 5


class _Bytes(TextColumn):
    def render(self, task: Task) -> Text:
        done = f"{decimal(int(task.completed))} of {decimal(int(task.total))}" if task.total else ""
        return Text(done)


@contextmanager
def showing_progress() -> Iterator[None]:
    screen = console(stderr=True)
    title_column = TextColumn("{task.description}", markup=False)
    columns = (SpinnerColumn(), title_column, BarColumn(20), _Bytes(""), TimeElapsedColumn())
    live = Progress(*columns, console=screen, transient=True, disable=not screen.is_terminal)
    changing = threading.Lock()

    @contextmanager
    def step(title: str, total: int | None) -> Iterator[progress.Advance]:
        with changing:
            started, task = time.monotonic(), live.add_task(title, total=total)
            live.start()
        done = marks = 0

        def advance(count: int) -> None:
            nonlocal done, marks
            live.advance(task, count)
            done += count
            if total and live.disable and marks < done * _PLAIN_MARKS // total < _PLAIN_MARKS:
                marks = done * _PLAIN_MARKS // total
                screen.print(f"{title}: {decimal(done)} of {decimal(total)}")

        try:
            yield advance
            screen.print(f"{title} ({time.monotonic() - started:.1f} s)", style="dim")
        finally:
            with changing:
                live.remove_task(task)
                # Between steps the terminal is free, as `rocsmith shell` needs.
                if not live.tasks and not live.disable:
                    live.stop()

    with progress.listening(step):
        yield
