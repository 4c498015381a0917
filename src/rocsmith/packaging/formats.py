"""The one registry of output formats. A new package format needs its module, and an entry here."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from rocsmith import progress
from rocsmith.engine.cache import ResultCache
from rocsmith.lock.model import Package
from rocsmith.packaging import arch, packer
from rocsmith.packaging.bundle import Bundle
from rocsmith.packaging.deb import shlibdeps
from rocsmith.packaging.deb.binary import write_deb
from rocsmith.packaging.deb.repository import APT
from rocsmith.packaging.deb.source import write_dsc
from rocsmith.packaging.repositories import RepositoryKind
from rocsmith.packaging.rpm.binary import write_rpm
from rocsmith.packaging.rpm.recipes import StackRecipes, write_recipes_srpm
from rocsmith.packaging.rpm.repository import DNF
from rocsmith.packaging.rpm.source import write_srpm
from rocsmith.packaging.rpm.spec import rpm_name
from rocsmith.packaging.source import SourcePackage, write_inputs
from rocsmith.subjects.installed import BaseRoot
from rocsmith.subjects.sandboxes import Sandboxes


@dataclass(frozen=True, kw_only=True)
class PackageFormat:
    write: Callable[[Path, ResultCache, Sandboxes, BaseRoot, Bundle], None]
    """Puts one binary package into a folder."""
    tools: str
    """The root of the toolbox that `write` uses."""
    write_source: Callable[[packer.Packer, SourcePackage], None]
    """Puts a source package into the job's output, which has the tarballs already."""
    repository: RepositoryKind
    package_name: Callable[[str], str] = str
    """Turns Debian's name for a package into this format's."""


PACKAGE_FORMATS = {
    "deb": PackageFormat(
        write=write_deb,
        tools=shlibdeps.TOOLS,
        write_source=write_dsc,
        repository=APT,
    ),
    "rpm": PackageFormat(
        write=write_rpm,
        tools=packer.TOOLS,
        write_source=write_srpm,
        repository=DNF,
        package_name=rpm_name,
    ),
    "arch": PackageFormat(
        write=arch.write_arch,
        tools=packer.TOOLS,
        write_source=arch.write_pkgbuild,
        repository=arch.PACMAN,
        package_name=arch.arch_name,
    ),
}
FORMATS = (*PACKAGE_FORMATS, "oci", "source", "wheel")
DEFAULT_FORMATS = ("deb", "oci")


@dataclass(frozen=True)
class Packager:
    """Makes package files, in parallel and through the cache."""

    cache: ResultCache
    sandboxes: Sandboxes
    base: BaseRoot

    def downloads(self, kind: str) -> tuple[Package, ...]:
        """Return the locked files that it takes to pack a format, or "source"."""
        return (*self._tools(kind).downloads, *self.base.downloads)

    def pack(self, kind: str, bundles: Sequence[Bundle]) -> list[Path]:
        """Return one package file for each bundle."""

        def pack_one(bundle: Bundle) -> Path:
            write, tools = PACKAGE_FORMATS[kind].write, self._tools(kind)
            return self.cache.result("packages", write, self.cache, tools, self.base, bundle)

        return _files_in(self.sandboxes.pool.map(pack_one, bundles))

    def pack_sources(self, sources: Sequence[SourcePackage]) -> list[Path]:
        """Return the files of each source package, in every format."""

        def pack_one(source: SourcePackage) -> Path:
            return self.cache.result(
                "packages",
                _write_sources,
                cache=self.cache,
                sandboxes=self._tools("source"),
                epoch=self.base.epoch,
                source=source,
            )

        return _files_in(self.sandboxes.pool.map(pack_one, sources))

    def pack_recipes(self, recipes: StackRecipes) -> list[Path]:
        """Return the source rpm that a stack's own rpms name."""
        folder = self.cache.result(
            "packages",
            write_recipes_srpm,
            cache=self.cache,
            sandboxes=self._tools("source"),
            epoch=self.base.epoch,
            recipes=recipes,
        )
        return _files_in([folder])

    def _tools(self, kind: str) -> Sandboxes:
        name = packer.TOOLS if kind == "source" else PACKAGE_FORMATS[kind].tools
        return self.sandboxes.using(name)


def _write_sources(
    folder: Path, cache: ResultCache, sandboxes: Sandboxes, epoch: int, source: SourcePackage
) -> None:
    with (
        progress.step(f"Pack the sources of {source.name}"),
        packer.job(cache, sandboxes, epoch=epoch, out=folder) as job,
    ):
        write_inputs(job, source)
        for package_format in PACKAGE_FORMATS.values():
            package_format.write_source(job, source)


def _files_in(folders: Iterable[Path]) -> list[Path]:
    return [file for folder in folders for file in sorted(folder.iterdir())]
