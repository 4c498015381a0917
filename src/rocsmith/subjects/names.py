"""The names that users give a subject: paths, or words such as docker:NAME."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from rocsmith.errors import UsageError
from rocsmith.subjects.packages import is_package

Kind = Literal["packages", "folder", "archive", "docker", "stack", "upstream", "debian"]
_PREFIXED: tuple[Kind, ...] = ("docker", "stack", "upstream", "debian")
_KINDS = (
    "A subject is a folder, package files, an image archive, docker:NAME, stack:NAME or "
    "upstream:NAME."
)


@dataclass(frozen=True)
class SubjectName:
    kind: Kind
    words: tuple[str, ...]
    """The words as the user wrote them. There are several only for package files."""

    @classmethod
    def parse(cls, words: Sequence[str]) -> Self:
        if not words or "" in words:
            raise UsageError("No subject is named.")
        kinds = [_kind_of(word) for word in words]
        if len(words) > 1 and set(kinds) != {"packages"}:
            fix = "Check one at a time. To lay packages over another subject, name it with --base."
            raise UsageError("Only package files can make one subject together.", fix=fix)
        return cls(kinds[0], tuple(words))

    @property
    def word(self) -> str:
        return self.words[0]

    @property
    def paths(self) -> list[Path]:
        return [Path(word) for word in self.words]

    @property
    def name(self) -> str:
        """The NAME of KIND:NAME."""
        return self.word.partition(":")[2]

    def __str__(self) -> str:
        return f"{self.word} and {len(self.words) - 1} more" if self.words[1:] else self.word


def _kind_of(word: str) -> Kind:
    """Return what a word names. An existing path wins over a prefix such as "docker:"."""
    path = Path(word)
    if not path.exists():
        for kind in _PREFIXED:
            if word.startswith(f"{kind}:"):
                return kind
        raise UsageError(f'There is no file or folder "{word}".', fix=_KINDS)
    if not os.access(path, os.R_OK):
        raise UsageError(f"Cannot read {path}: permission denied.")
    if path.is_dir():
        return "folder"
    return "packages" if path.is_file() and is_package(path) else "archive"
