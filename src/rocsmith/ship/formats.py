"""The one registry of output formats. A new package format needs its entry here, and its module."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from rocsmith.cache.results import ResultCache
from rocsmith.roots.installed import BaseRoot
from rocsmith.roots.sandboxes import Sandboxes
from rocsmith.ship import repositories
from rocsmith.ship.arch import write_arch
from rocsmith.ship.bundle import Bundle, PackageMetadata
from rocsmith.ship.deb import write_deb
from rocsmith.ship.native_source import NativeSource, write_native_sources
from rocsmith.ship.repositories import RepositoryKind
from rocsmith.ship.rpm import StackSource, write_rpm, write_stack_source
from rocsmith.ship.source import SourceBundle, write_sources


@dataclass(frozen=True)
class PackageFormat:
    write: Callable[[Path, ResultCache, Sandboxes, BaseRoot, PackageMetadata, Bundle], None]
    """Puts one package file into a folder."""
    repository: RepositoryKind


PACKAGE_FORMATS = {
    "deb": PackageFormat(write_deb, repositories.APT),
    "rpm": PackageFormat(write_rpm, repositories.DNF),
    "arch": PackageFormat(write_arch, repositories.PACMAN),
}
FORMATS = (*PACKAGE_FORMATS, "oci", "source")
DEFAULT_FORMATS = ("deb", "oci")


@dataclass(frozen=True)
class Packager:
    cache: ResultCache
    sandboxes: Sandboxes
    base: BaseRoot
    metadata: PackageMetadata

    def pack(self, kind: str, bundles: Sequence[Bundle]) -> list[Path]:
        """Return one package file for each bundle."""
        return self._files(PACKAGE_FORMATS[kind].write, bundles)

    def pack_sources(self, bundles: Sequence[SourceBundle]) -> list[Path]:
        return self._files(write_sources, bundles)

    def pack_native_sources(self, sources: Sequence[NativeSource]) -> list[Path]:
        return self._files(write_native_sources, sources)

    def pack_recipes(self, sources: Sequence[StackSource]) -> list[Path]:
        return self._files(write_stack_source, sources)

    def _files(self, write: Callable[..., None], bundles: Sequence[object]) -> list[Path]:
        def folder(bundle: object) -> Path:
            shape = bundle.shape if isinstance(bundle, Bundle | NativeSource) else None
            shared = (
                self.cache,
                self.sandboxes,
                self.base,
                shape.metadata if shape else self.metadata,
            )
            return self.cache.result("packages", write, *shared, bundle)

        folders = self.sandboxes.pool.map(folder, bundles)
        return [file for each in folders for file in sorted(each.iterdir())]
