"""A subject: a tree with a MIOpen in it, and where that MIOpen's parts are."""

import posixpath
from dataclasses import dataclass

from rocsmith.errors import UsageError
from rocsmith.formats.tree import Tree

DATABASES = "share/miopen/db"
_LIBRARY_FOLDERS = ("lib/x86_64-linux-gnu", "lib64", "lib")


@dataclass(frozen=True)
class Subject:
    """Paths are inside the tree, with their links followed."""

    name: str
    tree: Tree
    prefix: str
    miopen: str
    hip_runtime: str

    @classmethod
    def at(cls, name: str, tree: Tree, prefix: str) -> "Subject":
        miopen, hip = (_library(name, tree, prefix, stem) for stem in ("MIOpen", "amdhip64"))
        return cls(name, tree, prefix, miopen, hip)

    @property
    def databases(self) -> str:
        """The folder of MIOpen's system databases and models."""
        return posixpath.join(self.prefix, DATABASES)


def _library(name: str, tree: Tree, prefix: str, stem: str) -> str:
    for folder in _LIBRARY_FOLDERS:
        if found := tree.glob(f"{prefix}/{folder}/lib{stem}.so*"):
            return tree.resolve(found[0])
    raise UsageError(f"{name} has no lib{stem} under {prefix}.")
