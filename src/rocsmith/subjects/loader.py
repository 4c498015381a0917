"""Working out which files the dynamic loader would load in a tree, without running it."""

import functools
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from rocsmith.errors import UsageError
from rocsmith.formats import elf
from rocsmith.formats.sections import MAGIC, X86_64, DamagedFileError, ElfImage, mapping
from rocsmith.formats.tree import Tree

_BUILT_IN = (
    "/lib/x86_64-linux-gnu",
    "/usr/lib/x86_64-linux-gnu",
    "/lib64",
    "/usr/lib64",
    "/lib",
    "/usr/lib",
)


@dataclass(frozen=True)
class Loaded:
    path: str
    """The path at which the loader found the library. Its folder is $ORIGIN."""
    dynamic: elf.Dynamic
    inherited: tuple[str, ...] = ()
    """The RPATH folders of the libraries that caused this one to be loaded."""

    @property
    def name(self) -> str:
        return self.dynamic.soname or posixpath.basename(self.path)

    @property
    def folders(self) -> tuple[str, ...]:
        origin = posixpath.dirname(self.path)
        return tuple(
            re.sub(r"\$\{?ORIGIN\}?", lambda _: origin, f) for f in self.dynamic.search_path
        )

    @property
    def rpath(self) -> tuple[str, ...]:
        return (*(self.folders if self.dynamic.is_rpath else ()), *self.inherited)


def is_sound_binary(file: Path) -> bool:
    try:
        return file.is_file() and ElfImage(mapping(file)).is_loadable
    except DamagedFileError:
        return False
    except PermissionError:
        raise UsageError(f"Cannot read {file}: permission denied.") from None


def _is_foreign(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as opened:
        header = opened.read(20)
    return len(header) == 20 and header.startswith(MAGIC) and (header[4], header[18]) != (2, X86_64)


class Loader:
    """Imitates ld.so. It reads ld.so.conf, as installing a package would update ld.so.cache."""

    def __init__(self, tree: Tree, library_path: str = "") -> None:
        self._tree = tree
        self._library_path = tuple(filter(None, library_path.split(":")))
        self._system = (*self._configured("/etc/ld.so.conf", depth=4), *_BUILT_IN)
        self._dynamic = functools.cache(elf.dynamic)

    def open(self, path: str, inherited: Sequence[str] = ()) -> Loaded:
        return Loaded(path, self._dynamic(self._tree.host(path)), tuple(inherited))

    def find(self, name: str, by: Loaded) -> Loaded | None:
        """Return the library that another library gets when it needs or opens a name."""
        if by.dynamic.is_rpath:
            folders = (*by.rpath, *self._library_path, *self._system)
        else:
            folders = (*self._library_path, *by.folders, *self._system)
        for path in (posixpath.join(folder, name) for folder in folders):
            if self._tree.exists(path) and is_sound_binary(self._tree.host(path)):
                return self.open(path, by.rpath)
            # The loader skips a file of another architecture, but stops at a damaged one.
            if self._tree.exists(path) and not _is_foreign(self._tree.host(path)):
                return None
        return None

    def closure(self, path: str) -> dict[str, Loaded | None]:
        """Return a library and its dependencies by the names asked for.

        None marks a missing one.
        """
        first = self.open(path)
        loaded: dict[str, Loaded | None] = {first.name: first}
        queue = [first]
        for library in queue:
            for name in library.dynamic.needed:
                if name not in loaded:
                    # The loader first looks among the sonames of what it has loaded.
                    same = next((other for other in queue if other.name == name), None)
                    found = None if same else self.find(name, library)
                    loaded[name] = same or found
                    if found:
                        queue.append(found)
        return loaded

    def _configured(self, file: str, depth: int) -> Iterator[str]:
        for line in self._tree.text(file).splitlines() if depth else ():
            words = line.partition("#")[0].split()
            if words[:1] == ["include"]:
                for pattern in words[1:]:
                    for included in self._tree.glob(
                        posixpath.join(posixpath.dirname(file), pattern)
                    ):
                        yield from self._configured(included, depth - 1)
            else:
                yield from words
