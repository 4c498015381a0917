"""Cleaning up in the home, after a command or on request. Other people's files there stay."""

import re
import time
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import get_args

from rocsmith.engine import eviction
from rocsmith.engine.cache import ResultCache, ResultKind
from rocsmith.engine.home import alone_in, in_use, left_behind
from rocsmith.errors import MachineError
from rocsmith.formats.tree import is_folder, remove, walk
from rocsmith.lock.store import UNFINISHED, Store

_OTHER_FOLDERS = ("conan", "failed-build", "last-builds", "last-indexes", "plans", "repositories")
"""The folders of the cache that hold no results. Earlier versions made "conan" and "plans"."""


@contextmanager
def using(cache: ResultCache) -> Iterator[None]:
    """Hold the home for one command. The last command to end evicts what exceeds the size limit."""
    # A file's time comes from a clock that lags by up to a tick.
    limit, started = eviction.size_limit(), time.time() - 0.02
    with in_use(cache.home), ExitStack() as remotes:
        for remote in cache.remotes:
            remotes.callback(remote.close)
        yield
    with suppress(MachineError, OSError), alone_in(cache.home):
        eviction.evict((cache.top / kind for kind in get_args(ResultKind)), limit, started)


def clean(cache: ResultCache, store: Store, needed: Collection[str] | None) -> int:
    """Empty the cache, and return the bytes freed. With `needed`, remove other downloads too."""
    doomed = [cache.top / kind for kind in (*get_args(ResultKind), *_OTHER_FOLDERS)]
    reports = cache.home.glob("last-*")
    doomed += (path for path in reports if re.fullmatch(r"last-(run|smoke|test)(-\d+)?", path.name))
    if needed is not None:
        stored = (p for p in store.folder.glob("*") if re.fullmatch(r"[0-9a-f]{64}", p.name))
        doomed += (path for path in stored if path.name not in needed)
        doomed += store.folder.glob(f"{UNFINISHED}*")
    with alone_in(cache.home):
        doomed = [path for path in (*left_behind(cache.home), *doomed) if path.exists()]
        sizes = {}
        for top in doomed:
            with suppress(OSError):
                for path in walk(top) if is_folder(top) else [top]:
                    status = path.lstat()
                    sizes[status.st_ino] = status.st_blocks * 512
            # Rename first, so that a kill cannot leave half a result under a valid name.
            remove(top.rename(cache.home / ".partial-clean"))
    return sum(sizes.values())
