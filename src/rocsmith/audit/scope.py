"""What each check is given."""

import posixpath
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rocsmith.knowledge import known
from rocsmith.roots.loader import Loaded
from rocsmith.roots.subject import Subject
from rocsmith.spec.targets import Target, Targets

RULES: Mapping[str, Any] = known("audit/rules.yaml")
_POINTERS = (b"version https://git-lfs", b"outs:\n- md5:")


@dataclass(frozen=True)
class Scope:
    subject: Subject
    table: Targets
    targets: tuple[Target, ...]

    @property
    def devices(self) -> list[Target]:
        """The targets as real cards have them. A generic target stands for all that it covers."""
        covered = [
            self.table.named(name)
            for target in self.targets
            for name, processor in self.table.processors.items()
            if processor.generic == target.name
        ]
        return [target.as_sold() for target in (*self.targets, *covered) if target.card]

    def data_files(self, folder: str, *endings: str) -> dict[str, Path]:
        """Host paths by file name, without the pointers that are reported as such."""
        files = self.subject.tree.files(folder, *endings) if endings else {}
        return {name: path for name, path in files.items() if not is_pointer(path)}


def is_pointer(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(32).startswith(_POINTERS)


def stem(library: Loaded) -> str:
    return posixpath.basename(library.path).partition(".so")[0]


def some(names: Iterable[str], most: int = 3) -> str:
    """A few names, and how many more there are."""
    listed = list(names)
    more = f" and {len(listed) - most} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + more
