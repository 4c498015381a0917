"""Running programs. Their output is captured, and its end is shown if they fail."""

import io
import math
import os
import select
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import IO, Any, Protocol, runtime_checkable

from rocsmith.cancelling import on_interrupt
from rocsmith.errors import FREE_SPACE, BuildError, MachineError

REPLAYED_LINES = 25
_LOOK_SECONDS = 0.5
SHELL_VARIABLES = ("OLDPWD", "PWD", "SHLVL", "_")
"""What the shell of `_TETHER` may add to a program's environment."""
# A wrapper that kills its process group when its stdin closes. That is a pipe which only this
# process can write to, so the group cannot outlive us.
_TETHER = """
    exec 3<&0 </dev/null
    { read -r line <&3; kill -s KILL 0; } >/dev/null 2>&1 &
    exec "$@" 3<&-
"""


class Output(Protocol):
    """A sink for a program's output, such as io.BytesIO."""

    def write(self, data: bytes, /) -> int: ...

    def getvalue(self) -> bytes: ...


@runtime_checkable
class Watcher(Protocol):
    """An Output that also follows the program in some other way."""

    def look(self) -> bool:
        """Return whether the time limit starts again. This is called twice a second."""


@dataclass(frozen=True)
class Finished:
    """How a program ended. `status` is None when it ran out of time."""

    status: int | None
    output: str

    @property
    def tail(self) -> str:
        return "\n".join(f"  {line}" for line in self.output.splitlines()[-REPLAYED_LINES:])

    def check(self, what: str) -> str:
        """Return the output, or raise if the program failed. `what` names the work."""
        if self.status == 0:
            return self.output
        raise self.failure(what)

    def failure(self, what: str, fix: str = "") -> BuildError:
        """Return the error of a program that failed. A full disk is raised, as not its fault."""
        if "No space left on device" in self.output:
            raise MachineError(
                f"{what} failed because the disk is full:\n{self.tail}",
                fix=FREE_SPACE,
            )
        ending = "ran out of time" if self.status is None else f"failed (status {self.status})"
        return BuildError(f"{what} {ending}:\n{self.tail}", fix=fix)


@contextmanager
def _ending(end: Callable[[], None]) -> Iterator[None]:
    """Call `end` after the block, and on an interrupt."""
    try:
        with on_interrupt(end):
            yield
    finally:
        end()


def run(
    command: Sequence[str],
    *,
    environment: Mapping[str, str] | None = None,
    timeout: float | None = None,
) -> Finished:
    """Run a program to its end, with stdout and stderr joined and no input."""
    return _finished(command, timeout, io.BytesIO(), env=environment, stdin=subprocess.DEVNULL)


def run_tethered(
    command: Sequence[str],
    *,
    environment: Mapping[str, str],
    timeout: float | None = None,
    output: Output | None = None,
) -> Finished:
    """Like `run`, but the program and its children die with the call or with this process."""
    reading, writing = os.pipe()
    theirs, ours = os.fdopen(reading, "rb", 0), os.fdopen(writing, "wb", 0)
    with theirs, _ending(ours.close):
        tethered = ["/bin/sh", "-c", _TETHER, "sh", *command]
        options = {"env": environment, "stdin": theirs, "start_new_session": True}
        return _finished(tethered, timeout, output or io.BytesIO(), **options)


def _finished(
    command: Sequence[str], timeout: float | None, output: Output, **options: Any
) -> Finished:
    child = subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, umask=0o022, **options
    )
    assert child.stdout
    limit, status = math.inf if timeout is None else timeout, None
    deadline = time.monotonic() + limit
    watcher = output if isinstance(output, Watcher) else None
    next_look = time.monotonic() + _LOOK_SECONDS if watcher else math.inf
    with child, _ending(child.kill), suppress(subprocess.TimeoutExpired):
        waiting = select.poll()
        waiting.register(child.stdout, select.POLLIN)
        while True:
            if watcher and time.monotonic() >= min(next_look, deadline):
                deadline = time.monotonic() + limit if watcher.look() else deadline
                next_look = time.monotonic() + _LOOK_SECONDS
            if (left := deadline - time.monotonic()) <= 0:
                break
            if not waiting.poll(1000 * min(left, _LOOK_SECONDS if watcher else 3600)):
                continue
            if not (data := os.read(child.stdout.fileno(), 1 << 16)):
                status = child.wait(None if timeout is None else left)
                break
            output.write(data)
    return Finished(status, output.getvalue().decode(errors="replace"))


def attach(command: Sequence[str]) -> int:
    """Run a program with the user's input and output, and no environment."""
    return subprocess.run(command, env={}, umask=0o022, check=False).returncode


@contextmanager
def started(command: Sequence[str]) -> Iterator[subprocess.Popen[bytes]]:
    """Keep a program running during the block, with pipes to its stdin, stdout and stderr."""
    pipe = subprocess.PIPE
    child = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env={})
    with child, _ending(child.kill):
        yield child


@contextmanager
def piped(command: Sequence[str], source: IO[bytes]) -> Iterator[subprocess.Popen[bytes]]:
    """Run a filter that reads `source`. The caller reads its stdout and stderr."""

    def feed(stdin: IO[bytes] | None) -> None:
        assert stdin
        with suppress(BrokenPipeError), stdin:
            shutil.copyfileobj(source, stdin)

    with started(command) as child, ThreadPoolExecutor(1) as feeder, _ending(child.kill):
        feeder.submit(feed, child.stdin)
        yield child
