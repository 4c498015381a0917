"""A quick reader of ELF64 sections and symbols. The audit opens every binary in a root with it.

pyelftools takes a hundred times as long over a symbol table.
"""

import mmap
import os
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rocsmith.errors import BuildError

X86_64, AMDGPU = 62, 224
MAGIC = b"\x7fELF"
_HEADER, _SECTION = struct.Struct("<16xHH20xQ12xHH"), struct.Struct("<II16xQQI20x")
_SYMBOL = struct.Struct("<IBxH16x")
_NOBITS, _NEEDED, _WEAK = 8, 1, 2


class DamagedFileError(BuildError):
    """A file is cut short, or is not what its header says."""


@dataclass(frozen=True)
class Section:
    start: int
    size: int
    link: int
    has_bytes: bool

    @property
    def end(self) -> int:
        return self.start + self.size if self.has_bytes else self.start


def mapping(path: Path) -> mmap.mmap:
    """Map a whole file into memory, read-only."""
    with path.open("rb") as file:
        if not os.fstat(file.fileno()).st_size:
            raise DamagedFileError("is empty")
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


class ElfImage:
    """An ELF file, or one member of an archive. Raises DamagedFileError."""

    def __init__(self, data: mmap.mmap, start: int = 0, end: int | None = None) -> None:
        self.data, end = data, len(data) if end is None else end
        if data[start : start + 5] != MAGIC + b"\2":
            raise DamagedFileError("is not a 64-bit ELF file")
        try:
            self.kind, self.machine, table, count, names = _HEADER.unpack_from(data, start)
            first = _SECTION.unpack_from(data, start + table) if table else (0,) * 5
            # With very many sections, these two numbers are in the first section's header.
            count, names = count or first[3], first[4] if names == 0xFFFF else names
            rows = [_SECTION.unpack_from(data, start + table + 64 * at) for at in range(count)]
            self._listed = [
                Section(start + offset, size, link, has_bytes=kind not in {0, _NOBITS})
                for _, kind, offset, size, link in rows
            ]
            self.sections = {
                self._text(self._listed[names], row[0]): section
                for row, section in zip(rows, self._listed, strict=True)
            }
        except (struct.error, IndexError, OverflowError):
            raise DamagedFileError("is cut short") from None
        if any(section.has_bytes and section.end > end for section in self._listed):
            raise DamagedFileError("is cut short")

    def content(self, name: str) -> bytes:
        section = self.sections.get(name)
        return self.data[section.start : section.end] if section else b""

    @property
    def is_loadable(self) -> bool:
        """False for object files and for separate debug information."""
        dynamic = self.sections.get(".dynamic")
        return self.machine == X86_64 and self.kind in {2, 3} and (not dynamic or dynamic.has_bytes)

    def needed(self) -> list[str]:
        entries = self._rows(".dynamic", struct.Struct("<qQ"))
        return [self._name(".dynamic", value) for tag, value in entries if tag == _NEEDED]

    def defined(self) -> set[str]:
        rows = self._rows(".dynsym", _SYMBOL)
        return {self._name(".dynsym", name) for name, _, section in rows if section}

    def undefined(self) -> set[str]:
        """Return the symbols that another file must define. Weak ones are optional."""
        rows = self._rows(".dynsym", _SYMBOL)
        wanted = (
            name for name, info, section in rows if name and not section and info >> 4 != _WEAK
        )
        return {self._name(".dynsym", name) for name in wanted}

    def _rows(self, name: str, row: struct.Struct) -> Iterator[tuple[Any, ...]]:
        content = self.content(name)
        return row.iter_unpack(content[: len(content) // row.size * row.size])

    def _name(self, table: str, offset: int) -> str:
        return self._text(self._listed[self.sections[table].link % len(self._listed)], offset)

    def _text(self, strings: Section, offset: int) -> str:
        start = strings.start + offset
        return self.data[start : self.data.find(b"\0", start)].decode(errors="replace")
