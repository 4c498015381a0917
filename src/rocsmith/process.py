"""The one way to run a program: silent on success, replayed on failure."""

import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rocsmith.errors import FREE_SPACE, BuildError, MachineError

REPLAYED_LINES = 25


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
    try:
        done = subprocess.run(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=timeout,
            umask=0o022,
            check=False,
        )
    except subprocess.TimeoutExpired as expired:
        return Finished(None, (expired.stdout or b"").decode(errors="replace"))
    return Finished(done.returncode, done.stdout.decode(errors="replace"))


def attach(command: Sequence[str]) -> int:
    """Run a program with the user's input and output, and no environment."""
    return subprocess.run(command, env={}, umask=0o022, check=False).returncode
