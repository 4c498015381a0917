"""The one way to run a program: silent on success, replayed on failure."""

import subprocess
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rocsmith.errors import FREE_SPACE, BuildError, MachineError

REPLAYED_LINES = 25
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


def run(
    command: Sequence[str],
    *,
    environment: Mapping[str, str] | None = None,
    timeout: float | None = None,
) -> Finished:
    """Run a program to its end, with stdout and stderr joined and no input."""
    with subprocess.Popen(
        command,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        umask=0o022,
    ) as child:
        _running.add(child)
        try:
            check_interrupt()
            output, status = child.communicate(timeout=timeout)[0], child.returncode
        except subprocess.TimeoutExpired as expired:
            output, status = expired.stdout or b"", None
        finally:
            child.kill()
            _running.discard(child)
    check_interrupt()
    return Finished(status, output.decode(errors="replace"))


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
