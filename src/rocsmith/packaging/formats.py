"""The one registry of output formats. A new package format needs its entry here, and its module."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from rocsmith.engine.cache import ResultCache
from rocsmith.packaging import repositories
from rocsmith.packaging.arch import write_arch
from rocsmith.packaging.bundle import Bundle, PackageMetadata
from rocsmith.packaging.deb import write_deb
from rocsmith.packaging.native_source import NativeSource, write_native_sources
from rocsmith.packaging.repositories import RepositoryKind
from rocsmith.packaging.rpm import StackSource, write_rpm, write_stack_source
from rocsmith.packaging.source import SourceBundle, write_sources
from rocsmith.subjects.installed import BaseRoot
from rocsmith.subjects.sandboxes import Sandboxes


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
