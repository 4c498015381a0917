"""The one way to run a program: silent on success, replayed on failure."""

import io
import math
import os
import select
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Protocol

from rocsmith.errors import FREE_SPACE, BuildError, MachineError

REPLAYED_LINES = 25
SHELL_VARIABLES = ("OLDPWD", "PWD", "SHLVL", "_")
"""What `_TETHER` may add to a program's environment."""
# Its input is a pipe that only this process can write to. When that closes, the whole group ends.
_TETHER = """
    exec 3<&0 </dev/null
    { read -r line <&3; kill -s KILL 0; } >/dev/null 2>&1 &
    exec "$@" 3<&-
"""
_endings: set[Callable[[], None]] = set()
_interrupted = threading.Event()


class Output(Protocol):
    """Takes what a program prints, as io.BytesIO does."""

    def write(self, data: bytes, /) -> int: ...

    def getvalue(self) -> bytes: ...


@dataclass(frozen=True)
class Finished:
    """How a program ended. `status` is None when it ran out of time."""

    status: int | None
    output: str

    @property
    def tail(self) -> str:
        return "\n".join(f"  {line}" for line in self.output.splitlines()[-REPLAYED_LINES:])

    def check(self, what: str) -> str:
        """The output, if the program succeeded. `what` names the work for the error."""
        if self.status == 0:
            return self.output
        if "No space left on device" in self.output:
            raise MachineError(
                f"{what} failed because the disk is full:\n{self.tail}",
                fix=FREE_SPACE,
            )
        ending = "ran out of time" if self.status is None else f"failed (status {self.status})"
        raise BuildError(f"{what} {ending}:\n{self.tail}")


@contextmanager
def _ending(end: Callable[[], None]) -> Iterator[None]:
    """Call `end` after the block, and on an interrupt."""
    _endings.add(end)
    try:
        check_interrupt()
        yield
    finally:
        end()
        _endings.discard(end)
        check_interrupt()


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
    """As `run`, with no terminal. Its group ends with the call, even if this process is killed."""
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
    deadline, status = time.monotonic() + (math.inf if timeout is None else timeout), None
    with child, _ending(child.kill), suppress(subprocess.TimeoutExpired):
        waiting = select.poll()
        waiting.register(child.stdout, select.POLLIN)
        while (left := deadline - time.monotonic()) > 0:
            if not waiting.poll(1000 * min(left, 3600)):
                continue
            if not (data := os.read(child.stdout.fileno(), 1 << 16)):
                status = child.wait(None if timeout is None else left)
                break
            output.write(data)
    return Finished(status, output.getvalue().decode(errors="replace"))


def interrupt() -> None:
    """End the programs of every thread. Only the main one hears of a signal."""
    _interrupted.set()
    for end in set(_endings):
        end()


def check_interrupt() -> None:
    if _interrupted.is_set():
        raise KeyboardInterrupt


def attach(command: Sequence[str]) -> int:
    """Run a program with the user's input and output, and no environment."""
    return subprocess.run(command, env={}, umask=0o022, check=False).returncode
