"""This machine, as its options and its environment describe it."""

import functools
import os
from pathlib import Path

from rocsmith.build.remote import Remote
from rocsmith.lock import model
from rocsmith.lock.mirrors import Mirrors
from rocsmith.lock.store import Store
from rocsmith.roots.home import default_home
from rocsmith.roots.machine import Machine
from rocsmith.spec.project import BUNDLED, Project


def this_machine(
    project: Project,
    *,
    mirror: str | None = None,
    remote: str | None = None,
    offline: bool = False,
    jobs: int | None = None,
) -> Machine:
    home, name = default_home(), model.lock_name("toolbox")
    mirrors = Mirrors.choose(mirror or os.environ.get("ROCSMITH_MIRROR"))
    toolbox = model.read(BUNDLED / name)
    if project.path(name) != BUNDLED / name:
        toolbox = model.read(project.path(name)).with_roots_of(toolbox)
    return Machine(
        home,
        Store(home / "store", mirrors, offline=offline),
        toolbox,
        jobs or len(os.sched_getaffinity(0)),
        shelves=(_remote(remote, home / "tmp"),) if remote else (),
    )


@functools.cache
def _remote(url: str, scratch: Path) -> Remote:
    """A worker remembers what the remote has from one task to the next."""
    return Remote(url, scratch)
