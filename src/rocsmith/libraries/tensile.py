"""The Tensile files of rocBLAS and hipBLASLt: each target's index, its parts and code."""

import functools
import posixpath
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import msgpack

from rocsmith.formats import elf
from rocsmith.formats.tree import Tree
from rocsmith.spec.targets import Target
from rocsmith.subjects.contents import CODE_FILES
from rocsmith.subjects.scope import Scope, some
from rocsmith.subjects.subject import Subject

LISTS = (".dat", ".dat.zlib")
_UNREADABLE = (ValueError, TypeError, zlib.error, msgpack.UnpackException, PermissionError)
_INDEX = re.compile(r"TensileLibrary_(?:lazy_)?(gfx[0-9a-f]+)\.(?:dat|yaml)(?:\.zlib)?")


@dataclass(frozen=True)
class TensileLayout:
    """Where a library looks for its Tensile files."""

    variable: str
    """The environment variable that names another folder."""
    folders: tuple[str, ...]
    """Globs, relative to the library's folder. If none matches, messages name the second."""
    needs: tuple[str, ...] = ()
    """The starts of file names that every target needs, if the library has them as strings."""


@dataclass(frozen=True)
class TensileFiles:
    """The Tensile files of one library in a subject."""

    tree: Tree
    folder: str
    needs: tuple[str, ...]
    """The starts of the names of files that every target needs."""

    @classmethod
    def of(cls, subject: Subject, library: str, layout: TensileLayout) -> Self:
        tree, real = subject.tree, subject.tree.resolve(library)
        beside = [posixpath.join(posixpath.dirname(real), folder) for folder in layout.folders]
        usual = next((found for pattern in beside for found in tree.glob(pattern)), beside[1])
        constants = elf.mapped(tree.host(real), ".rodata")
        needs = tuple(name for name in layout.needs if re.search(name.encode(), constants))
        return cls(tree, subject.environment.get(layout.variable) or usual, needs)

    @functools.cached_property
    def folders(self) -> list[str]:
        own = (f"{self.folder}/{n}" for n in self.tree.names(self.folder) if n.startswith("gfx"))
        return [self.folder, *(folder for folder in own if self.tree.names(folder))]

    @functools.cached_property
    def _names(self) -> list[str]:
        return [name for folder in self.folders for name in self.tree.names(folder)]

    @property
    def indexed(self) -> set[str]:
        return {found[1] for found in map(_INDEX.fullmatch, self._names) if found}

    @functools.cached_property
    def mentioned(self) -> set[str]:
        """The targets that there is any file for."""
        return {found for name in self._names for found in re.findall(r"gfx[0-9a-f]+", name)}

    def parts_for(self, processor: str) -> set[str]:
        """Return the parts that a target's readable indexes name."""
        paths = (
            f"{folder}/{name}"
            for folder in self.folders
            for name in self.tree.names(folder)
            if (found := _INDEX.fullmatch(name)) and found[1] == processor
        )
        indexes = (read_index(file) for file in map(self.tree.host, paths) if file.is_file())
        return {part for index in indexes if index for part in index.parts}

    def folder_for(self, device: Target) -> str:
        """Return a device's folder. The library tries ARCH-XNACK/, ARCH/, and then the top."""
        names = (f"{device.name}-xnack{'+' if device.xnack else '-'}", device.name)
        return next((f for n in names if (f := f"{self.folder}/{n}") in self.folders), self.folder)

    def faults(self, scope: Scope, device: Target) -> Iterator[str]:
        """Yield what is missing or unreadable for a device."""
        folder = self.folder_for(device)
        shared = {
            n: f for n, f in scope.data_files(self.folder, "").items() if n.startswith(self.needs)
        }
        files = shared | scope.data_files(folder, "")
        own = [name for name in files if _is_for(device, name)]
        indexes = list(filter(_INDEX.fullmatch, own))
        code = [name for name in own if name.endswith(CODE_FILES)]
        if not code or not (indexes or "TensileLibrary.dat" in files):
            yield f"{folder} has no {'index' if code else 'code'} for {device.name}."
            return
        lists = [name for name in indexes or ["TensileLibrary.dat"] if name.endswith(LISTS)]
        read = {name: read_index(files[name]) for name in lists}
        damaged = [name for name, index in read.items() if not index]
        parts = {part for index in read.values() if index for part in index.parts}
        absent = []
        for part in (*sorted(parts), *self.needs):
            names = [name for name in (f"{part}.dat", f"{part}.dat.zlib") if name in files]
            names = names or [n for n in files if part in self.needs and n.startswith(part)]
            damaged += [
                name for name in names if name.endswith(LISTS) and not _is_readable(files[name])
            ]
            if not names:
                absent.append(f"{part}.dat")
        absent += (
            f"the code of {p}" for p in sorted(parts) if not any(n.startswith(p) for n in code)
        )
        # Kernels that every type of GEMM uses are in a file that no index names.
        if lists and parts and not any(name.startswith("Kernels.so") for name in code):
            absent.append(f"Kernels.so-000-{device.name}.hsaco")
        if absent:
            yield f"{folder} lacks {some(absent)}."
        if damaged:
            yield f"{folder} has no readable {some(damaged)}."

    def code_files(self, scope: Scope, device: Target) -> dict[str, Path]:
        files = scope.data_files(self.folder_for(device), *CODE_FILES)
        return {name: path for name, path in files.items() if _is_for(device, name)}


def _is_for(device: Target, name: str) -> bool:
    return re.search(rf"[_-]{device.name}[.-]", name) is not None


@dataclass(frozen=True)
class TensileIndex:
    parts: set[str]
    """The files that a lazy index loads on first use, without their endings."""
    processors: set[str]


def is_index(name: str) -> bool:
    return name == "TensileLibrary.dat" or _INDEX.fullmatch(name) is not None


def read_index(file: Path) -> TensileIndex | None:
    """Read an index. Return None if the file is not MessagePack."""
    index = TensileIndex(set(), set())

    def note(entry: dict[object, object]) -> None:
        if entry.get("type") == "Placeholder":
            index.parts.add(str(entry.get("value")))
        elif entry.get("type") == "Processor":
            index.processors.add(str(entry.get("value")))

    try:
        msgpack.unpackb(_packed(file), object_hook=note, strict_map_key=False)
    except _UNREADABLE:
        return None
    return index


def _is_readable(file: Path) -> bool:
    try:
        data = _packed(file)
        (unpacker := msgpack.Unpacker(max_buffer_size=len(data) + 1)).feed(data)
        unpacker.skip()
    except _UNREADABLE:
        return False
    return unpacker.tell() == len(data)


def _packed(file: Path) -> bytes:
    return zlib.decompress(file.read_bytes()) if file.suffix == ".zlib" else file.read_bytes()
