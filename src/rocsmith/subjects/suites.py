"""A cached root of a Debian suite as it is today, with packages installed by its own apt."""

import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter

from rocsmith import progress
from rocsmith.atomic import replacing
from rocsmith.engine.cache import ResultCache
from rocsmith.engine.keys import HashedPath
from rocsmith.errors import MachineError, UsageError
from rocsmith.formats.tree import Tree
from rocsmith.hashing import digest
from rocsmith.lock.indexes import latest_release
from rocsmith.lock.model import File, Package
from rocsmith.lock.store import AbsentError, Store
from rocsmith.subjects.installed import BaseRoot, install, install_any
from rocsmith.subjects.names import DebianName
from rocsmith.subjects.sandboxes import Sandboxes
from rocsmith.subjects.suite_plans import Plan, plan_for

_RELEASES = TypeAdapter(list[File])
_NEEDS_NETWORK = "Run the command once with a network."


@dataclass(frozen=True)
class SuiteRoot:
    tree: Tree
    packages: tuple[str, ...]
    """NAME=VERSION of each package that came from the suite."""


def suite_root(
    sandboxes: Sandboxes, clean: BaseRoot, name: DebianName, debs: Sequence[Path] = ()
) -> SuiteRoot:
    """Return a root with the named packages, some .debs, and the Depends of both.

    `clean` lends the tools that configure it. If the mirror cannot be asked, the indexes are those
    that this root, or else this suite, was last opened with.
    """
    cache, own = sandboxes.roots.cache, [HashedPath.of(deb.resolve()) for deb in debs]
    keys = digest([name.suite, name.packages, [deb.content for deb in own]]), name.suite
    notes = [cache.top / "last-indexes" / key for key in keys]
    releases, obstacle = _releases(sandboxes.roots.store, name.suite, notes)
    try:
        plan = plan_for(sandboxes, releases, name.packages, debs)
        tree = _installed(sandboxes, replace(clean, packages=plan.essential), plan, own)
    except MachineError as error:
        if not sandboxes.roots.store.offline:
            raise
        message = f"This root of {name.suite} is not cached. {error.message}"
        raise MachineError(message, fix=_NEEDS_NETWORK) from None
    if obstacle:
        progress.note(f"{obstacle} Using the cached {name.suite} of {plan.date}.")
    for note in notes[:1] if obstacle else notes:
        with suppress(OSError), replacing(note) as partial:  # A home may be read-only.
            partial.write_bytes(_RELEASES.dump_json(releases))
    return SuiteRoot(tree, tuple(f"{package.name}={package.version}" for package in plan.every))


def _with_lower(suite: str) -> list[str]:
    """Return a suite and, if it is incomplete, the one that has its other packages."""
    if suite in {"experimental", "rc-buggy"}:
        return [suite, "sid"]
    addition = re.fullmatch(r"([a-z]+)-(backports|backports-sloppy|(proposed-)?updates)", suite)
    return [suite, addition[1]] if addition else [suite]


def _releases(store: Store, suite: str, notes: Sequence[Path]) -> tuple[list[File], str]:
    """Return today's InRelease files, or else those of the first note and the reason for that."""
    try:
        return [latest_release(name, store) for name in _with_lower(suite)], ""
    except MachineError as error:
        obstacle = "--offline forbids downloads." if store.offline else "The mirror gave no index."
        for note in notes:
            with suppress(OSError, ValueError):
                return _RELEASES.validate_json(note.read_bytes()), obstacle
        if isinstance(error, AbsentError):
            raise UsageError(
                f'The mirror has no suite "{suite}". {error.message}',
                fix="Name one such as stable, testing, sid or experimental, or another --mirror.",
            ) from None
        raise MachineError(
            f"No root of {suite} is cached. {obstacle if store.offline else error.message}",
            fix=_NEEDS_NETWORK if store.offline else error.fix,
        ) from None


def _installed(
    sandboxes: Sandboxes, base: BaseRoot, plan: Plan, debs: Sequence[HashedPath]
) -> Tree:
    """Return the root. Its key is its packages, so a new index that changes none keeps it."""
    cache, tools = sandboxes.roots.cache, sandboxes.using()
    with_them = debs if plan.needs_debs else []
    root = cache.result(
        "installed", _fill, cache, tools, base=base, packages=plan.more, debs=with_them
    )
    if debs and not plan.needs_debs:  # The next build of these .debs then finds its Depends.
        root = cache.result("installed", _add, tools, base=base, lower=root, debs=debs)
    return Tree(root)


def _fill(
    folder: Path,
    cache: ResultCache,
    sandboxes: Sandboxes,
    *,
    base: BaseRoot,
    packages: Sequence[Package],
    debs: Sequence[HashedPath],
) -> None:
    store = sandboxes.roots.store
    store.fetch([*base.packages, *packages])
    install(folder, cache, sandboxes, base, debs=[])
    if files := [*map(store.verified, packages), *(deb.path for deb in debs)]:
        install_any(folder, sandboxes, base, files)


def _add(
    folder: Path, sandboxes: Sandboxes, *, base: BaseRoot, lower: Path, debs: Sequence[HashedPath]
) -> None:
    # A package's script may write to any file, so the two roots share none.
    shutil.copytree(lower, folder, symlinks=True, dirs_exist_ok=True)
    install_any(folder, sandboxes, base, [deb.path for deb in debs])
