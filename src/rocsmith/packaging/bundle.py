"""The model of a binary package, from which every format is written."""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

from rocsmith.formats import elf
from rocsmith.formats.tree import Tree, is_folder, is_regular, make_folders, remove, walk
from rocsmith.lock.components import Component
from rocsmith.lock.stack import LockedStack
from rocsmith.spec.changelog import ChangelogEntry
from rocsmith.spec.recipe import Recipe

GENERATED_CHANGE = "* Made by rocsmith from its recipes."
"""The changelog of a package for which no maintainer keeps one."""


@dataclass(frozen=True, kw_only=True)
class PackageMetadata:
    """What a source package has in common with all its binary packages."""

    source: str
    """The name of the source package."""
    version: str
    revision: int | str
    maintainer: str
    homepage: str | None
    changelog: tuple[ChangelogEntry, ...]
    changelog_text: str = ""
    """The same changelog as its maintainer wrote it, in Debian's format. Empty if generated."""
    overrides: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For each linter, the tags that it is to ignore, with the reasons."""
    for_archive: bool = False
    """Whether the packages must follow the rules of a distribution's own archive."""

    @classmethod
    def of(
        cls, stack: LockedStack, *, source: str, version: str, own: Recipe | None = None
    ) -> Self:
        """Take the other fields from `own` or the stack's `release`, and generate a changelog."""
        release = stack.spec.release
        revision = own.revision if own else release.revision
        maintainer = (own and own.maintainer) or release.maintainer
        entry = ChangelogEntry(
            version=f"{version}-{revision}",
            author=maintainer,
            epoch=stack.lock.epoch,
            changes=(GENERATED_CHANGE,),
        )
        return cls(
            source=source,
            version=version,
            revision=revision,
            maintainer=maintainer,
            homepage=(own and own.homepage) or release.homepage,
            changelog=(entry,),
            overrides={str(linter): tags for linter, tags in release.overrides.items()},
        )

    @property
    def full_version(self) -> str:
        return f"{self.version}-{self.revision}"


@dataclass(frozen=True)
class Relation:
    """A dependency on another package of the release, with Debian's name and version."""

    name: str
    operator: Literal["=", ">=", ""] = ""
    version: str = ""


@dataclass(frozen=True, kw_only=True)
class BinaryPackage:
    """A package without its files, which is how a source package describes it."""

    name: str
    summary: str
    description: str
    metadata: PackageMetadata
    section: str = "science"
    requires: "Bundle | None" = None
    """The package whose exact build this one was made for."""
    also_requires: tuple["Bundle", ...] = ()
    """Other packages of the same release."""
    depends: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For each format, the dependencies that cannot be read from the binaries."""
    targets: tuple[str, ...] = ()
    """The targets of a library that has one build for all of them."""
    exports_libraries: bool = False
    """Whether other people's packages may link its libraries. Otherwise they are private."""

    @property
    def required(self) -> list["Bundle"]:
        return [self.requires, *self.also_requires] if self.requires else [*self.also_requires]

    @property
    def relations(self) -> list[Relation]:
        """Packages of one source need each other's exact version. Those of another may be newer."""
        relations = []
        for other in self.required:
            if other.metadata == self.metadata:
                relations.append(Relation(other.name, "=", other.metadata.full_version))
            else:
                relations.append(Relation(other.name, ">=", other.metadata.version))
        if self.requires:
            relations += map(Relation, self.requires.provides)
        return relations


@dataclass(frozen=True, kw_only=True)
class Bundle(BinaryPackage):
    """A package with its files."""

    tree: Path
    """The files as they are installed, from "/"."""
    key: str = ""
    """A digest of the files' content, if other packages require this exact build."""
    license: str = "LicenseRef-none"
    """An SPDX expression."""
    notice: str = ""
    """The text of the package's copyright file."""
    vendored: tuple[Component, ...] = ()
    """The other projects that it has a copy of."""
    symbols_of: str = ""
    """The name of the package whose debug symbols this one holds."""
    texts: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For each format, the text files that only it has, by their paths."""
    is_added: bool = False
    """Whether the stack adds it to its base's packages, which are precompiled and tested alone."""

    @property
    def provides(self) -> list[str]:
        """The name that only this build provides, since two builds can have the same version."""
        return [f"{self.name}-build-{self.key}"] if self.key else []

    @property
    def has_files(self) -> bool:
        return not all(map(is_folder, walk(self.tree)))

    def copy(
        self, folder: Path, *, adding: Mapping[str, str], epoch: int, library_mode: int
    ) -> None:
        """Copy the files and add some text files, with times and modes that are reproducible.

        Shared libraries get `library_mode`: Debian forbids them to be executable, and the other
        distributions require it.
        """
        shutil.copytree(self.tree, folder, symlinks=True)
        for name, text in adding.items():
            file = Tree(folder).host(name)
            make_folders(file.parent)
            remove(file)
            file.write_text(text, encoding="utf-8")
        settle(folder, epoch)
        for path in walk(folder):
            if re.search(r"\.so(\.|$)", path.name) and is_binary(path):
                path.chmod(library_mode)


def is_binary(path: Path) -> bool:
    """Return whether a path is a program or a shared library for the host, and no link to one."""
    return is_regular(path) and elf.is_host_binary(path)


def settle(folder: Path, epoch: int) -> None:
    """Give everything in a folder the time `epoch`, and the mode 755 or 644."""
    for path in (folder, *walk(folder)):
        if not path.is_symlink():
            path.chmod(0o755 if path.stat().st_mode & 0o100 else 0o644)
        os.utime(path, (epoch, epoch), follow_symlinks=False)
