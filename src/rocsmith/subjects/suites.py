"""A clean root of a Debian suite as it is today, with some .debs installed by apt."""

import posixpath
import re
from collections.abc import Sequence
from pathlib import Path

from rocsmith.engine.cache import ResultCache
from rocsmith.errors import BuildError, UsageError
from rocsmith.formats.tree import share
from rocsmith.lock import resolve
from rocsmith.lock.model import Lock
from rocsmith.lock.resolve import Apt
from rocsmith.spec.project import BUNDLED, Project
from rocsmith.subjects.installed import BaseRoot, install
from rocsmith.subjects.sandboxes import Sandboxes

_BELOW = {"experimental": "sid", "rc-buggy": "sid"}
"""Maps each incomplete suite to the suite that has its other packages."""


class UnsatisfiableError(BuildError):
    """apt cannot install the packages. The message has apt's reasons."""


def install_on_suite(
    folder: Path,
    cache: ResultCache,
    sandboxes: Sandboxes,
    tools: Lock,
    suite: str,
    debs: Sequence[Path],
) -> tuple[str, ...]:
    """Fill `folder`, and return NAME=VERSION of each package that came from the suite."""
    if not re.fullmatch(r"[a-z][a-z-]+", suite):
        raise UsageError(f'"{suite}" is not the name of a Debian suite.', fix="Write debian:sid.")
    suites, store = [suite, *filter(None, [_BELOW.get(suite)])], sandboxes.roots.store
    with cache.scratch() as state:
        own = [f"{resolve.STATE}/{index}.deb" for index in range(len(debs))]
        sandbox = sandboxes.tool("resolver").bind(state, resolve.STATE, writable=True)
        for deb, inside in zip(debs, own, strict=True):
            sandbox = sandbox.bind(deb.resolve(), inside)
        apt = Apt(state, sandbox.run)
        epoch = resolve.offer_today(Project(BUNDLED), suites, store, apt)
        essential = resolve.needed_for(suites, ["?essential", "apt", "mawk"], apt)
        try:
            every = resolve.needed_for(suites, ["?essential", "apt", "mawk", *own], apt)
        except resolve.UnresolvedError as error:
            raise UnsatisfiableError(f"\n{error.reasons}") from None
        except UsageError as error:
            raise UnsatisfiableError(error.message) from None
        base = BaseRoot(suite, tuple(essential), tools.packages_of("tools"), epoch)
        store.fetch(more := [package for package in every if package not in essential])
        files = [state / posixpath.basename(package.path) for package in more]
        for package, file in zip(more, files, strict=True):
            share(store.verified(package), file)
        files += (deb.resolve() for deb in debs)
        install(folder, cache, sandboxes, base=base, debs=files)
    return tuple(sorted(f"{package.name}={package.version}" for package in every))
