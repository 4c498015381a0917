"""ROCSMITH_HOME, the folder that holds all state, and the lock that shows it is in use."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from rocsmith.errors import MachineError
from rocsmith.formats.tree import remove


def default_home() -> Path:
    if chosen := os.environ.get("ROCSMITH_HOME"):
        return Path(chosen).expanduser().resolve()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "rocsmith").resolve()


@contextmanager
def in_use(home: Path) -> Iterator[None]:
    """Hold a shared lock on the home, which keeps `clean` and eviction away.

    A process that finds itself alone first removes what killed processes have left.
    """
    with ExitStack() as held:
        with suppress(OSError):  # Some commands work with a home that cannot be written to.
            guard = held.enter_context(_guard(home))
            for path in left_behind(home) if _is_alone(guard) else ():
                with suppress(OSError):
                    remove(path)
            fcntl.flock(guard, fcntl.LOCK_SH)
        yield


@contextmanager
def alone_in(home: Path) -> Iterator[None]:
    """Hold the only lock on the home, or raise a MachineError if another process has one."""
    with _guard(home) as guard:
        if not _is_alone(guard):
            raise MachineError(f"Another rocsmith is using {home}.", fix="Let it finish.")
        yield


def left_behind(home: Path) -> list[Path]:
    """Return the temporary files in the home. They are litter unless a process is using it."""
    patterns = (".partial-clean", "tmp/rocsmith-*", "store/.partial-*")
    return [path for pattern in patterns for path in home.glob(pattern)]


def _guard(home: Path) -> IO[str]:
    home.mkdir(parents=True, exist_ok=True)
    return (home / ".in-use").open("a")


def _is_alone(guard: IO[str]) -> bool:
    try:
        fcntl.flock(guard, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
