"""The one way to run a program: silent on success, replayed on failure."""

import fcntl
import subprocess
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import IO, Any

from rocsmith.errors import FREE_SPACE, BuildError, MachineError

REPLAYED_LINES = 25
_PIPE_BYTES = 1 << 20
_running: set["subprocess.Popen[bytes]"] = set()
_interrupted = threading.Event()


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
def _started(command: Sequence[str], **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    """A program that ends with the block at the latest."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, umask=0o022, **options) as child:
        _running.add(child)
        try:
            check_interrupt()
            yield child
        finally:
            child.kill()
            _running.discard(child)
            check_interrupt()


def run(
    command: Sequence[str],
    *,
    environment: Mapping[str, str] | None = None,
    timeout: float | None = None,
) -> Finished:
    """Run a program to its end, with stdout and stderr joined and no input."""
    with _started(
        command, env=environment, stdin=subprocess.DEVNULL, stderr=subprocess.STDOUT
    ) as child:
        try:
            output, status = child.communicate(timeout=timeout)[0], child.returncode
        except subprocess.TimeoutExpired as expired:
            output, status = expired.stdout or b"", None
    return Finished(status, output.decode(errors="replace"))


@contextmanager
def filtered(command: Sequence[str], source: IO[bytes]) -> Iterator[IO[bytes]]:
    """What a program makes of a file, as a stream. Raises OSError if it fails."""
    with _started(command, env={}, stdin=source, stderr=subprocess.PIPE) as child:
        assert child.stdout
        assert child.stderr
        with suppress(OSError):
            fcntl.fcntl(child.stdout, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        yield child.stdout
        # With more than this left, the rest is of no interest, and may have no end.
        if len(child.stdout.read(_PIPE_BYTES)) < _PIPE_BYTES and child.wait():
            raise OSError(child.stderr.read().decode(errors="replace").strip())


def interrupt() -> None:
    """End the programs of every thread. Only the main one hears of a signal."""
    _interrupted.set()
    for child in set(_running):
        child.kill()


def check_interrupt() -> None:
    if _interrupted.is_set():
        raise KeyboardInterrupt


def attach(command: Sequence[str]) -> int:
    """Run a program with the user's input and output, and no environment."""
    return subprocess.run(command, env={}, umask=0o022, check=False).returncode
