"""Pinning a recipe's archives and commits."""

from collections.abc import Iterator

from rocsmith.lock.model import Lock
from rocsmith.lock.pinned_sources import Upstream
from rocsmith.lock.store import Store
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
        return pinned.commit == asked.commit
    return pinned.commit is None and asked.sha256 in {None, pinned.sha256}


def pin_upstreams(spec: StackSpec, kept: Lock | None, store: Store) -> dict[str, Upstream]:
    """Pin archives and commits. Only those that have no hash yet are downloaded."""

    def pin(key: str, asked: Archive | Git) -> Upstream:
        if kept and pins(kept.upstreams.get(key), asked):
            return kept.upstreams[key]
        url = str(asked.url)
        commit, known = (asked.commit, None) if isinstance(asked, Git) else (None, asked.sha256)
        return Upstream(url=url, commit=commit, sha256=known or store.obtain(url, commit).name)

    return {key: pin(key, asked) for key, asked in upstream_requests(spec).items()}


def upstream_drift(spec: StackSpec, lock: Lock) -> Iterator[str]:
    """Describe how the recipes' archives and commits differ from the lock's."""
    asked = upstream_requests(spec)
    for key in sorted(asked.keys() | lock.upstreams.keys()):
        if key not in asked or key not in lock.upstreams:
            yield f"source {key} was {'added' if key in asked else 'removed'}"
        elif not pins(lock.upstreams[key], asked[key]):
            yield f"source {key} has another address, hash or commit"
