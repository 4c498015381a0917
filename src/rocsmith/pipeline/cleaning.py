"""Removing state. Only what rocsmith has made is touched, whatever else its home has."""

import fcntl
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, get_args

from rocsmith.errors import MachineError
from rocsmith.formats.tree import is_folder, remove, walk
from rocsmith.lock import model
from rocsmith.roots.machine import Kind, Machine
from rocsmith.spec.project import Project


@contextmanager
def in_use(home: Path) -> Iterator[None]:
    """Keep `clean` away. A command that is alone first removes what killed ones have left."""
    with ExitStack() as held:
        with suppress(OSError):  # Some commands work with a home that cannot be written to.
            guard = held.enter_context(_guard(home))
            for path in _left_behind(home) if _alone(guard) else ():
                with suppress(OSError):
                    remove(path)
            fcntl.flock(guard, fcntl.LOCK_SH)
        yield


def clean(machine: Machine, project: Project, *, store: bool) -> int:
    """Gives the bytes that were freed."""
    doomed = [*map(machine.cache, get_args(Kind)), machine.home / "last-smoke"]
    if store:
        needed = {each for path in project.locks() for each in model.read(path).hashes()}
        stored = (
            p for p in machine.store.folder.glob("*") if re.fullmatch(r"[0-9a-f]{64}", p.name)
        )
        doomed += (path for path in stored if path.name not in needed)
    with _guard(machine.home) as guard:
        if not _alone(guard):
            raise MachineError(f"Another rocsmith is using {machine.home}.", fix="Let it finish.")
        doomed = [path for path in (*_left_behind(machine.home), *doomed) if path.exists()]
        sizes = {}
        for top in doomed:
            with suppress(OSError):
                for path in walk(top) if is_folder(top) else [top]:
                    status = path.lstat()
                    sizes[status.st_ino] = status.st_blocks * 512
            # A folder of the cache counts as whole for as long as it has its name.
            remove(top.rename(machine.home / ".partial-clean"))
    return sum(sizes.values())


def _guard(home: Path) -> IO[str]:
    home.mkdir(parents=True, exist_ok=True)
    return (home / ".in-use").open("a")


def _alone(guard: IO[str]) -> bool:
    try:
        fcntl.flock(guard, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _left_behind(home: Path) -> list[Path]:
    patterns = (".partial-clean", "tmp/rocsmith-*", "store/.partial-*")
    return [path for pattern in patterns for path in home.glob(pattern)]
