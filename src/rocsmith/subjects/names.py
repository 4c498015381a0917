"""The names that users give a subject: paths, or words such as docker:NAME."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from rocsmith.errors import UsageError
from rocsmith.subjects import releases
from rocsmith.subjects.packages import is_package

Kind = Literal["packages", "folder", "archive", "docker", "stack", "upstream", "debian"]
_PREFIXED: tuple[Kind, ...] = ("docker", "stack", "upstream", "debian")
_KINDS = (
    "A subject is a folder, package files, an image or tar archive, debian:SUITE/PACKAGE,..., "
    "docker:NAME, stack:NAME or upstream:NAME."
)
DEBIAN_EXAMPLE = "Write debian:SUITE/PACKAGE,PACKAGE, as in debian:sid/librocrand1-tests."
_PACKAGE = re.compile(
    r"(?P<name>[a-z0-9][a-z0-9+.-]*[a-z0-9+])(:(?P<architecture>[a-z0-9-]+))?"
    r"(?P<version>=[0-9][A-Za-z0-9.+~:-]*(?<!-))?"
)


@dataclass(frozen=True)
class DebianName:
    """The parts of debian:SUITE or debian:SUITE/PACKAGE,PACKAGE..."""

    suite: str
    packages: tuple[str, ...]
    """Each is NAME or NAME=VERSION. They are sorted, so their order makes no other root."""

    @classmethod
    def parse(cls, word: str) -> Self:
        suite, slash, listed = word.removeprefix("debian:").partition("/")
        if not suite:
            raise UsageError(f'"{word}" names no suite.', fix=DEBIAN_EXAMPLE)
        if not re.fullmatch(r"[a-z][a-z-]+", suite):
            raise UsageError(f'"{suite}" is not the name of a Debian suite.', fix=DEBIAN_EXAMPLE)
        if slash and not listed:
            raise UsageError(f'"{word}" names no package.', fix=DEBIAN_EXAMPLE)
        packages = sorted({_package(word, text) for text in listed.split(",")} if slash else ())
        names = [package.partition("=")[0] for package in packages]
        if twice := [name for name in names if names.count(name) > 1]:
            raise UsageError(f'"{word}" names two versions of {twice[0]}.', fix="Keep one.")
        return cls(suite, tuple(packages))


def _package(word: str, text: str) -> str:
    if not text or re.search(r"\s", text):
        fault = "a space" if text else "a comma with no package beside it"
        raise UsageError(f'"{word}" has {fault}.', fix="Separate packages by commas alone.")
    if not (parts := _PACKAGE.fullmatch(text)):
        fix = "Write NAME or NAME=VERSION. A name is in lower case."
        raise UsageError(f'"{text}" is not the name of a Debian package.', fix=fix)
    if parts["architecture"] not in {None, "amd64"}:
        raise UsageError(f"{text} is not for amd64, and rocsmith checks only x86-64.")
    return parts["name"] + (parts["version"] or "")


@dataclass(frozen=True)
class SubjectName:
    kind: Kind
    words: tuple[str, ...]
    """The words as the user wrote them. There are several only for package files."""
    released: tuple[Path, ...] = ()
    """The files that the word stands for, if it names the folder of a release."""

    @classmethod
    def parse(cls, words: Sequence[str]) -> Self:
        if not words or "" in words:
            raise UsageError("No subject is named.")
        if _kind_of(words[0]) == "debian":
            DebianName.parse(" ".join(words))  # The shell splits a list that has a space in it.
        kinds = [_kind_of(word) for word in words]
        if len(words) > 1 and set(kinds) != {"packages"}:
            fix = "Check one at a time. To lay packages over another subject, name it with --base."
            raise UsageError("Only package files can make one subject together.", fix=fix)
        if kinds[0] == "folder" and (files := releases.installed_files(Path(words[0]))):
            return cls(_kind_of(str(files[0])), tuple(words), released=files)
        return cls(kinds[0], tuple(words))

    @property
    def word(self) -> str:
        return self.words[0]

    @property
    def paths(self) -> list[Path]:
        return list(self.released or map(Path, self.words))

    @property
    def name(self) -> str:
        """The NAME of KIND:NAME."""
        return self.word.partition(":")[2]

    @property
    def debian(self) -> DebianName:
        return DebianName.parse(self.word)

    def __str__(self) -> str:
        return f"{self.word} and {len(self.words) - 1} more" if self.words[1:] else self.word


def _kind_of(word: str) -> Kind:
    """Return what a word names. An existing path wins over a prefix such as "docker:"."""
    path = Path(word)
    if not os.path.exists(path):  # noqa: PTH110 - Path.exists raises for a long list of packages
        for kind in _PREFIXED:
            if word.startswith(f"{kind}:"):
                return kind
        raise UsageError(f'There is no file or folder "{word}".', fix=_KINDS)
    if not os.access(path, os.R_OK):
        raise UsageError(f"Cannot read {path}: permission denied.")
    if path.is_dir():
        return "folder"
    return "packages" if path.is_file() and is_package(path) else "archive"
