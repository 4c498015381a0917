"""A staged build as the recipes that require it see it: its files, and a digest of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from rocsmith.formats.tree import content_digest, lay, make_folders
from rocsmith.hashing import digest

_VISIBLE_PARTS = ("common", "development", "build", "target")
_CONTENT = "content"


@dataclass(frozen=True)
class Requirement:
    """A staged build, which counts in a key by its files and not by the code that staged them."""

    folder: Path
    content: str

    @classmethod
    def at(cls, folder: Path) -> Self:
        return cls(folder, (folder / _CONTENT).read_text())

    def key_material(self) -> object:
        return self.content


def content_of(folder: Path) -> str:
    """Return a digest of the parts of a staged build that other recipes can see."""
    return digest([content_digest(folder / part) for part in _VISIBLE_PARTS])


def record_content(folder: Path) -> None:
    """Store the digest with a staged build, so that planning need not read its files."""
    (folder / _CONTENT).write_text(content_of(folder))


def lay_out(requirements: Sequence[Requirement], prefix: Path) -> None:
    """Hard-link staged builds into one prefix, which is $REQUIRED."""
    make_folders(prefix / "bin")  # HIP's CMake files require it to exist.
    for requirement in requirements:
        for part in _VISIBLE_PARTS:
            lay(requirement.folder / part, prefix)
