"""Pinning a recipe's archives and commits, and the dependencies that they declare."""

from collections.abc import Iterator

from rocsmith.errors import UsageError
from rocsmith.lock import git
from rocsmith.lock.model import Lock
from rocsmith.lock.pinned_sources import Upstream
from rocsmith.lock.store import Store
from rocsmith.lock.vendoring.pinning import dependency_drift, pin_dependencies
from rocsmith.spec.project import Project
from rocsmith.spec.source import Archive, Git
from rocsmith.spec.stack_spec import StackSpec


def upstream_requests(spec: StackSpec) -> dict[str, Archive | Git]:
    """Return the archives and commits to download, by RECIPE/NAME."""
    return {
        f"{name}/{upstream.name}": upstream
        for name, recipe in sorted(spec.recipes.items())
        for upstream in recipe.source.upstreams
        if upstream.url
    }


def pins(pinned: Upstream | None, asked: Archive | Git) -> bool:
    """Return whether a locked source is the one that the recipe asks for."""
    if pinned is None or pinned.url != asked.url:
        return False
    if isinstance(asked, Git):
        return pinned.tag == asked.tag and asked.commit in {None, pinned.commit}
    return pinned.commit is None and asked.sha256 in {None, pinned.sha256}


def pin_upstreams(
    spec: StackSpec, kept: Lock | None, store: Store, project: Project
) -> dict[str, Upstream]:
    """Pin archives and commits, and then what the recipes' projects would download."""

    def pin(key: str, asked: Archive | Git) -> Upstream:
        if kept and pins(kept.upstreams.get(key), asked):
            return kept.upstreams[key]
        if isinstance(asked, Git):
            return _pin_commit(asked, store)
        url = str(asked.url)
        return Upstream(url=url, sha256=asked.sha256 or store.obtain(url, None).name)

    pinned = {key: pin(key, asked) for key, asked in upstream_requests(spec).items()}
    return pinned | pin_dependencies(project, spec, pinned, kept, store)


def _pin_commit(asked: Git, store: Store) -> Upstream:
    commit = asked.commit
    if asked.tag:
        store.require_network(asked.url, None)
        commit = git.commit_of(asked.url, asked.tag)
        if asked.commit not in {None, commit}:
            found = f"The tag {asked.tag} of {asked.url} is the commit {commit}"
            raise UsageError(f"{found}, but its recipe says {asked.commit}.")
    hashed = store.obtain(asked.url, commit).name
    return Upstream(url=asked.url, commit=commit, tag=asked.tag, sha256=hashed)


def upstream_drift(spec: StackSpec, lock: Lock) -> Iterator[str]:
    """Describe how the recipes' archives and commits differ from the lock's."""
    asked = upstream_requests(spec)
    locked = {key for key, pinned in lock.upstreams.items() if not pinned.vendored}
    for key in sorted(asked.keys() | locked):
        if key not in asked or key not in lock.upstreams:
            yield f"source {key} was {'added' if key in asked else 'removed'}"
        elif not pins(lock.upstreams[key], asked[key]):
            yield f"source {key} has another address, hash, tag or commit"
    yield from dependency_drift(spec, lock)
