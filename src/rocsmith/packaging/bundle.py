"""What one package or image layer holds, in no particular format."""

import os
import re
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Self

from rocsmith.formats import elf
from rocsmith.formats.tree import Tree, is_folder, is_regular, make_folders, remove, walk
from rocsmith.lock.components import Component
from rocsmith.spec.changelog import ChangelogEntry
from rocsmith.spec.stack import Release


@dataclass(frozen=True)
class PackageMetadata:
    """The part of a stack's `release` that every package carries."""

    version: str
    revision: int | str
    maintainer: str
    homepage: str | None
    overrides: Mapping[str, Mapping[str, str]]

    @classmethod
    def of(cls, release: Release) -> Self:
        return cls(**release.model_dump(include={each.name for each in fields(cls)}))


@dataclass(frozen=True)
class DistributionShape:
    """What a package has besides, if it is shaped as a distribution's own."""

    source: str
    metadata: PackageMetadata
    changelog: str
    entries: tuple[ChangelogEntry, ...]
    copyright: str
    section: str = "libs"
    depends: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By format."""
    targets: tuple[str, ...] = ()


@dataclass(frozen=True)
class Bundle:
    name: str
    summary: str
    description: str
    tree: Path
    """The files as they are installed, from "/"."""
    key: str = ""
    """A digest of the files' content, if other bundles require this exact build."""
    requires: "Bundle | None" = None
    """The bundle whose exact build this one was made for."""
    license: str = "LicenseRef-none"
    """An SPDX expression."""
    components: tuple[Component, ...] = ()
    notice: str = ""
    """Where each component came from, and where its licence texts are."""
    also_requires: tuple["Bundle", ...] = ()
    """Other bundles of the same release."""
    depends: tuple[str, ...] = ()
    """Debian packages that it needs, though it links nothing of theirs."""

    shape: DistributionShape | None = None

    @property
    def source(self) -> str:
        """The name of its source package."""
        return self.shape.source if self.shape else (self.requires or self).name

    @property
    def provides(self) -> list[str]:
        return [] if self.requires or self.shape else [self.build_name]

    @property
    def required(self) -> list["Bundle"]:
        return [*filter(None, [self.requires]), *self.also_requires]

    def relations(
        self, kind: str, release: PackageMetadata, spell: Callable[[str, str, str], str]
    ) -> list[str]:
        """`spell` takes a package's name, an operator and a version."""
        found = []
        for each in self.required:
            if each.shape and each.source != self.source:
                found.append(spell(each.name, ">=", each.shape.metadata.version))
            else:
                found.append(spell(each.name, "=", f"{release.version}-{release.revision}"))
        found += [self.requires.build_name] if self.requires else []
        return [*found, *(self.shape.depends.get(kind, ()) if self.shape else ())]

    @property
    def has_files(self) -> bool:
        return not all(map(is_folder, walk(self.tree)))

    @property
    def build_name(self) -> str:
        """A name that only this build provides. Two builds can have the same version."""
        return f"{self.name}-build-{self.key}"

    def copy(self, folder: Path, more: Mapping[str, str], epoch: int, *, library_mode: int) -> None:
        """Copy the files and add some text files, with times and modes that are reproducible.

        Debian forbids a shared library to be executable, and the others require it.
        """
        shutil.copytree(self.tree, folder, symlinks=True)
        for name, text in more.items():
            make_folders((file := Tree(folder).host(name)).parent)
            remove(file)
            file.write_text(text, encoding="utf-8")
        settle(folder, epoch)
        for path in (path for path in walk(folder) if re.search(r"\.so(\.|$)", path.name)):
            if is_regular(path) and elf.is_host_binary(path):
                path.chmod(library_mode)


def settle(folder: Path, epoch: int) -> None:
    for path in (folder, *walk(folder)):
        if not path.is_symlink():
            path.chmod(0o755 if path.stat().st_mode & 0o100 else 0o644)
        os.utime(path, (epoch, epoch), follow_symlinks=False)
