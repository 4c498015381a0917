"""The store, cache, pool and other services, put together for a command's entry point.

Code below this layer takes only the one or two services that it uses.
"""

import functools
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from rocsmith.device.interpreter.serving import Interpreters
from rocsmith.device.testbed import Testbeds
from rocsmith.engine.cache import ResultCache
from rocsmith.engine.conan_remote import ConanRemote
from rocsmith.engine.home import default_home
from rocsmith.engine.pool import Pool
from rocsmith.engine.remotes import RemoteCache
from rocsmith.lock import model
from rocsmith.lock.mirrors import Mirrors
from rocsmith.lock.model import Lock
from rocsmith.lock.store import Store
from rocsmith.spec.project import BUNDLED, Project
from rocsmith.subjects.roots import Roots
from rocsmith.subjects.sandboxes import Sandboxes


@dataclass(frozen=True)
class Services:
    store: Store
    cache: ResultCache
    pool: Pool
    toolbox: Lock

    @classmethod
    def of(
        cls,
        project: Project,
        *,
        home: Path | None = None,
        mirror: str | None = None,
        remote: str | None = None,
        offline: bool = False,
        jobs: int | None = None,
    ) -> Self:
        """Make the services for a project. Options that are left out come from the environment."""
        home, name = home or default_home(), model.lock_name("toolbox")
        mirrors = Mirrors.choose(mirror or os.environ.get("ROCSMITH_MIRROR"))
        toolbox = model.read(BUNDLED / name)
        if project.path(name) != BUNDLED / name:
            toolbox = model.read(project.path(name)).with_roots_of(toolbox)
        return cls(
            store=Store(home / "store", mirrors, offline=offline),
            cache=ResultCache(home, (ConanRemote(remote, home / "tmp"),) if remote else ()),
            pool=Pool(jobs or len(os.sched_getaffinity(0))),
            toolbox=toolbox,
        )

    @functools.cached_property
    def roots(self) -> Roots:
        return Roots(self.store, self.cache, self.pool, self.toolbox)

    @functools.cached_property
    def sandboxes(self) -> Sandboxes:
        return Sandboxes(self.roots, self.pool)

    @functools.cached_property
    def testbeds(self) -> Testbeds:
        interpreters = Interpreters(self.cache, self.sandboxes)
        return Testbeds(self.cache, self.sandboxes, self.pool, interpreters)

    def with_remotes(self, *remotes: RemoteCache) -> Self:
        return replace(self, cache=replace(self.cache, remotes=remotes))
