"""What a recipe is made from, as notices and bills of materials name it."""

import posixpath
import re
from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlsplit

from packageurl import PackageURL

from rocsmith.lock.model import Lock, Package, Prefix
from rocsmith.lock.pinned_sources import Upstream, Vendored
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
    archive: str = ""
    """The address of its apt archive, if that is not Debian's."""
    vendored: Vendored | None = None
    """Set for a dependency that the recipe's project declares."""
    alias: str = ""
    """Set if another of the recipe's components has the same name."""

    @property
    def unique_name(self) -> str:
        return self.alias or self.name

    @property
    def is_debians(self) -> bool:
        return bool(self.source) and not self.archive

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
            if self.archive:
                del about["distro"]
                about["repository_url"] = self.archive
            return str(
                PackageURL(
                    type="deb",
                    namespace=(urlsplit(self.archive).hostname or "local")
                    if self.archive
                    else "debian",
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
        if self.archive:
            return f"the source package {self.source} {self.source_version} of {self.archive}"
        if self.source:
            return f"Debian's source package {self.source} {self.source_version}"
        if self.kind == "tree":
            return "the project's own files"
        return f"{self.location}{f' at {self.commit}' if self.commit else ''}"


def of_package(recipe: str, package: Package) -> Component:
    if isinstance(package, Prefix):
        location = public(package.address or package.path)
        return Component(recipe, "archive", package.name, package.version, package.sha256, location)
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
        archive=public(package.archive or ""),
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
    dependencies = dependencies_of(lock, recipe.name)
    names = [recipe.name, *(component.name for component in found)]
    names += (pinned.vendored.name for pinned in dependencies.values() if pinned.vendored)
    for label, pinned in dependencies.items():
        assert pinned.vendored
        found.append(
            Component(
                recipe=recipe.name,
                kind="git" if pinned.commit else "archive",
                name=pinned.vendored.name,
                version=_version_of(pinned),
                sha256=pinned.sha256,
                location=public(pinned.url),
                commit=pinned.commit or "",
                vendored=pinned.vendored,
                alias=label if names.count(pinned.vendored.name) > 1 else "",
            )
        )
    return found


def dependencies_of(lock: Lock, recipe: str) -> dict[str, Upstream]:
    """Return the pins of what a recipe's project would download, by their labels."""
    return {
        posixpath.basename(key): pinned
        for key, pinned in lock.upstreams.items()
        if pinned.vendored and posixpath.dirname(key) == recipe
    }


def _version_of(pinned: Upstream) -> str:
    """Return the version in a dependency's tag or address, or else one made of its hash."""
    path = re.sub(r"^\w+://[^/]*|\?.*", "", public(pinned.url))
    named = (pinned.tag or "") if pinned.commit else path
    if versions := re.findall(r"\d+(?:\.\d+)+|(?<=^v)\d+$", named):
        return str(versions[-1])
    return f"0+git{pinned.commit[:12]}" if pinned.commit else f"0+{pinned.sha256[:12]}"


def public(url: str) -> str:
    """Return an address with no path of the build machine, so that artifacts may hold it."""
    return url.rstrip("/").rpartition("/")[2] if url.startswith(("file:", "/")) else url
