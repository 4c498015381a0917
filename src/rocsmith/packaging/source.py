"""The model of a source package, from which the .dsc, the SRPM and the PKGBUILD are written."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rocsmith.compression import suffix_of
from rocsmith.engine.keys import HashedPath
from rocsmith.formats.tars import write_tar
from rocsmith.formats.tree import share
from rocsmith.packaging.bundle import BinaryPackage, PackageMetadata, settle
from rocsmith.packaging.packer import Packer, write_files

DPKG_SUFFIXES = frozenset({".gz", ".xz", ".bz2"})
"""The compressions that dpkg-source accepts. Any other archive must be packed again."""


@dataclass(frozen=True, kw_only=True)
class Tarball:
    unpacked: Path
    component: str = ""
    """The folder of the source tree that it is unpacked as. Empty for the main tarball."""
    original: HashedPath | None = None
    """Upstream's archive, if it ships unchanged. Otherwise `unpacked` is packed."""
    top: str
    """The one folder at the top of the archive. Empty if there is no such folder."""


@dataclass(frozen=True, kw_only=True)
class SourcePackage:
    """Sources, and a script that builds them with neither rocsmith nor a network."""

    packages: Mapping[str, BinaryPackage]
    """What it builds, by the folder of build.sh's output that has the files. The main one first."""
    license: str
    """An SPDX expression."""
    copyright: bytes
    tarballs: Sequence[Tarball]
    kit: Mapping[str, bytes]
    """build.sh and the files that it reads."""
    needs: Mapping[str, Sequence[str]]
    """The build dependencies for each format."""
    patches: Mapping[str, bytes] = field(default_factory=dict)
    """Those that the format's own tool applies, with `patch -p1` at the top of the tree."""
    conflicts: Sequence[str] = ()
    """The packages that have files of the same names."""
    builds_dependencies: bool = False
    """Whether build.sh also builds libraries that come from other packages at run time."""
    watch: str = ""
    """A line for uscan."""

    @property
    def main(self) -> BinaryPackage:
        return next(iter(self.packages.values()))

    @property
    def metadata(self) -> PackageMetadata:
        return self.main.metadata

    @property
    def name(self) -> str:
        return self.metadata.source

    @property
    def tarball_names(self) -> list[str]:
        return [self.file_name(tarball) for tarball in self.tarballs]

    def file_name(self, tarball: Tarball) -> str:
        """Return the name that Debian gives a tarball. The other formats use the same file."""
        kind = f"orig-{tarball.component}" if tarball.component else "orig"
        suffix = suffix_of(tarball.original.path) if tarball.original else ".gz"
        return f"{self.name}_{self.metadata.version}.{kind}.tar{suffix}"

    def unpack_commands(self, paths: Sequence[str]) -> list[str]:
        """Return shell commands that unpack the tarballs, which are at `paths`, into one tree."""
        return [
            f"mkdir -p ./{tarball.component} && tar -xf {path} -C ./{tarball.component} "
            f"--strip-components={1 if tarball.top else 0}"
            for tarball, path in zip(self.tarballs, paths, strict=True)
        ]


def write_inputs(job: Packer, source: SourcePackage) -> None:
    """Write the tarballs to the job's output, and all of the package's files to `job.sources`."""
    write_files(job.sources, {**source.patches, **source.kit, "copyright": source.copyright})
    for tarball in source.tarballs:
        file = job.out / source.file_name(tarball)
        if tarball.original:
            shutil.copyfile(tarball.original.path, file)
        else:
            write_tar(tarball.unpacked, job.out / file.stem, job.epoch, under=tarball.top)
            job.run("Compressing the sources", "gzip", "-n", f"/out/{file.stem}")
        share(file, job.sources / file.name)
    settle(job.sources, job.epoch)
