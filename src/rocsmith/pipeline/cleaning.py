"""Removing state. Only what rocsmith has made is touched, whatever else its home has."""

import re
from contextlib import suppress
from typing import get_args

from rocsmith.formats.tree import is_folder, remove, walk
from rocsmith.lock import model
from rocsmith.roots.home import alone_in, left_behind
from rocsmith.roots.machine import Machine
from rocsmith.roots.results import Kind
from rocsmith.spec.project import Project


def clean(machine: Machine, project: Project, *, store: bool) -> int:
    """Gives the bytes that were freed."""
    doomed = [
        *map(machine.cache, get_args(Kind)),
        *(machine.home / name for name in ("last-run", "last-smoke")),
    ]
    if store:
        needed = {each for path in project.locks() for each in model.read(path).hashes()}
        stored = (
            p for p in machine.store.folder.glob("*") if re.fullmatch(r"[0-9a-f]{64}", p.name)
        )
        doomed += (path for path in stored if path.name not in needed)
    with alone_in(machine.home):
        doomed = [path for path in (*left_behind(machine.home), *doomed) if path.exists()]
        sizes = {}
        for top in doomed:
            with suppress(OSError):
                for path in walk(top) if is_folder(top) else [top]:
                    status = path.lstat()
                    sizes[status.st_ino] = status.st_blocks * 512
            # A folder of the cache counts as whole for as long as it has its name.
            remove(top.rename(machine.home / ".partial-clean"))
    return sum(sizes.values())
