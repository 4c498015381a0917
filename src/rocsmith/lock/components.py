"""What a recipe is made from, as notices and bills of materials name it."""

from dataclasses import dataclass
from typing import Literal

from packageurl import PackageURL

from rocsmith.lock.model import Lock, Package
from rocsmith.spec.recipe import Archive, Recipe

_RELEASES = {"bookworm": "12", "trixie": "13", "forky": "14", "duke": "15", "experimental": "sid"}


def release_of(suite: str) -> str:
    """Return a suite as scanners name it."""
    return _RELEASES.get(suite.partition("-")[0], suite)


@dataclass(frozen=True)
class Component:
    recipe: str
    kind: Literal["deb", "debian-source", "archive", "git", "wheel"]
    name: str
    version: str
    sha256: str
    location: str
    """A path in Debian's pool or in the project, or an address."""
    source: str = ""
    """The Debian source package that it came from."""
    source_version: str = ""
    commit: str = ""
    suite: str = ""

    @property
    def purl(self) -> str:
        if self.source:
            arch = self.location.rpartition("_")[2][:-4] if self.kind == "deb" else "source"
            upstream = self.source + f"@{self.source_version}" * (
                self.source_version != self.version
            )
            about = {
                "arch": arch,
                "distro": f"debian-{release_of(self.suite)}",
                "upstream": upstream,
            }
            return str(PackageURL("deb", "debian", self.name, self.version, about))
        if self.kind == "wheel":
            return str(PackageURL("pypi", None, self.name, self.version))
        return str(
            PackageURL(
                "generic", None, self.name, self.version, {"checksum": f"sha256:{self.sha256}"}
            )
        )

    @property
    def origin(self) -> str:
        if self.source:
            return f"Debian's source package {self.source} {self.source_version}"
        return f"{self.location}{f' at {self.commit}' if self.commit else ''}"


def of_package(recipe: str, package: Package) -> Component:
    kind: Literal["deb", "debian-source"] = "debian-source" if package.is_tarball else "deb"
    named = (package.name, package.version, package.sha256, package.path)
    return Component(
        recipe, kind, *named, package.source, package.source_version, suite=package.suite
    )


def components(lock: Lock, recipe: Recipe) -> list[Component]:
    found = [of_package(recipe.name, each) for each in lock.sources(recipe.name)]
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
    """Return an address with no path of the build machine, so that artifacts may hold it."""
    return url.rstrip("/").rpartition("/")[2] if url.startswith(("file:", "/")) else url
