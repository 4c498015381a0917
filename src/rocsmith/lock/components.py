"""What a recipe is made from, as notices and bills of materials name it."""

from dataclasses import dataclass
from typing import Literal

from packageurl import PackageURL

from rocsmith.lock.model import Lock, Package
from rocsmith.spec.recipe import Recipe
from rocsmith.spec.source import Archive

_RELEASES = {"bookworm": "12", "trixie": "13", "forky": "14", "duke": "15", "experimental": "sid"}


def release_of(suite: str) -> str:
    """Return the name that vulnerability scanners have for a suite, such as 13 for trixie."""
    return _RELEASES.get(suite.partition("-")[0], suite)


@dataclass(frozen=True)
class Component:
    """One pinned input of a recipe: a Debian package, an archive, a commit, a wheel or a tree."""

    recipe: str
    kind: Literal["deb", "debian-source", "archive", "git", "wheel", "tree"]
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
            upstream = self.source
            if self.source_version != self.version:
                upstream += f"@{self.source_version}"
            about = {
                "arch": arch,
                "distro": f"debian-{release_of(self.suite)}",
                "upstream": upstream,
            }
            return str(
                PackageURL(
                    type="deb",
                    namespace="debian",
                    name=self.name,
                    version=self.version,
                    qualifiers=about,
                )
            )
        if self.kind == "wheel":
            return str(PackageURL(type="pypi", name=self.name, version=self.version))
        about = {"checksum": f"sha256:{self.sha256}"}
        return str(
            PackageURL(type="generic", name=self.name, version=self.version, qualifiers=about)
        )

    @property
    def origin(self) -> str:
        if self.source:
            return f"Debian's source package {self.source} {self.source_version}"
        if self.kind == "tree":
            return "the project's own files"
        return f"{self.location}{f' at {self.commit}' if self.commit else ''}"


def of_package(recipe: str, package: Package) -> Component:
    kind: Literal["deb", "debian-source"] = "debian-source" if package.is_tarball else "deb"
    return Component(
        recipe=recipe,
        kind=kind,
        name=package.name,
        version=package.version,
        sha256=package.sha256,
        location=package.path,
        source=package.source,
        source_version=package.source_version,
        suite=package.suite,
    )


def components(lock: Lock, recipe: Recipe) -> list[Component]:
    """Return the inputs of a recipe, as the lock pins them."""
    found = [of_package(recipe.name, package) for package in lock.sources(recipe.name)]
    for upstream in recipe.source.upstreams:
        pinned = lock.upstreams.get(f"{recipe.name}/{upstream.name}")
        file = (upstream.file if isinstance(upstream, Archive) else None) or ""
        found.append(
            Component(
                recipe=recipe.name,
                kind="archive" if isinstance(upstream, Archive) else "git",
                name=upstream.name,
                version=upstream.version or recipe.version,
                sha256=pinned.sha256 if pinned else lock.files[file],
                location=public(pinned.url) if pinned else file,
                commit=(pinned and pinned.commit) or "",
            )
        )
    return found


def public(url: str) -> str:
    """Return an address with no path of the build machine, so that artifacts may hold it."""
    return url.rstrip("/").rpartition("/")[2] if url.startswith(("file:", "/")) else url
