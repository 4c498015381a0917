"""What a recipe is made from, as notices and bills of materials name it."""

from dataclasses import dataclass
from typing import Literal

from rocsmith.lock.model import Lock
from rocsmith.spec.recipe import Archive, Recipe


@dataclass(frozen=True)
class Component:
    recipe: str
    kind: Literal["deb", "debian-source", "archive", "git"]
    name: str
    version: str
    sha256: str
    location: str
    """A path in Debian's pool or in the project, or an address."""
    source: str = ""
    """The Debian source package that it came from."""
    source_version: str = ""
    commit: str = ""

    @property
    def origin(self) -> str:
        if self.source:
            return f"Debian's source package {self.source} {self.source_version}"
        return f"{self.location}{f' at {self.commit}' if self.commit else ''}"


def components(lock: Lock, recipe: Recipe) -> list[Component]:
    found = [
        Component(
            recipe.name,
            "debian-source" if each.is_tarball else "deb",
            *(each.name, each.version, each.sha256, each.path, each.source, each.source_version),
        )
        for each in lock.sources(recipe.name)
    ]
    for each in recipe.source.upstreams:
        pinned = lock.upstreams.get(f"{recipe.name}/{each.name}")
        file = (each.file if isinstance(each, Archive) else None) or ""
        found.append(
            Component(
                recipe.name,
                "archive" if isinstance(each, Archive) else "git",
                each.name,
                each.version or recipe.version,
                pinned.sha256 if pinned else lock.files[file],
                public(pinned.url) if pinned else file,
                commit=(pinned and pinned.commit) or "",
            )
        )
    return found


def public(url: str) -> str:
    """An address as artifacts may hold it: with no password, and no path of the build's host."""
    if url.startswith(("file:", "/")):
        return url.rstrip("/").rpartition("/")[2]
    scheme, separator, rest = url.rpartition("://")
    host, slash, path = rest.partition("/")
    return f"{scheme}{separator}{host.rpartition('@')[2]}{slash}{path}"
