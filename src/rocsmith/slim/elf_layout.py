"""Making one section of a linked ELF file shorter, with no change to the address of any code.

The segment that holds the section is split around the freed part, which is then cut out of the
file. A split takes one more program header. Their table must stay at the file's start for strip, so
the notes after it move up, and the dynamic linker's tables make way by moving into the freed part.
"""

import struct
from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import IO

from rocsmith.formats.offload import Span, blocks
from rocsmith.slim.selection import NotUnderstoodError

SYMBOL = struct.Struct("<IBBHQQ")
RELA, SYMBOL_TABLES = 4, (2, 11)
_HEADER = struct.Struct("<32sQQ6sHHHHH")
_SEGMENT, _SECTION = struct.Struct("<IIQQQQQQ"), struct.Struct("<IIQQQQIIQQ")
_TAG = struct.Struct("<qQ")
_LOAD, _INTERP, _PHDR = 1, 3, 6
_DYNAMIC, _NOTE, _NOBITS, _ALLOCATED = 6, 7, 8, 2
_PAGE = 4096
_TAG_OF = {
    5: 4,  # .hash
    3: 5,  # .dynstr
    11: 6,  # .dynsym
    0x6FFFFFF6: 0x6FFFFEF5,  # .gnu.hash
    0x6FFFFFFF: 0x6FFFFFF0,  # .gnu.version
    0x6FFFFFFD: 0x6FFFFFFC,  # .gnu.version_d
    0x6FFFFFFE: 0x6FFFFFFE,  # .gnu.version_r
}
"""The types of section that only a dynamic tag points to, each with that tag."""


@dataclass(eq=False)
class SegmentHeader:
    kind: int
    flags: int
    offset: int
    address: int
    physical: int
    size: int
    memory: int
    align: int

    def move(self, offset: int, address: int) -> None:
        self.physical += address - self.address
        self.offset, self.address = offset, address

    def grow(self, by: int) -> None:
        self.size, self.memory = self.size + by, self.memory + by


@dataclass(eq=False)
class SectionHeader:
    name: int
    kind: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int
    align: int
    entry_size: int


class ElfLayout:
    """The headers of a sound ELF64 file, and the content of the sections that are being edited."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._edited = file, dict[SectionHeader, bytearray]()
        self._header = list(_HEADER.unpack(self._read(0, _HEADER.size)))
        _, self._segments_at, self._sections_at, _, _, segments, _, sections, names = self._header
        if not 0 <= names < sections:
            raise NotUnderstoodError("has too many sections")
        rows = _SEGMENT.iter_unpack(self._read(self._segments_at, segments * _SEGMENT.size))
        self.segments = [SegmentHeader(*row) for row in rows]
        rows = _SECTION.iter_unpack(self._read(self._sections_at, sections * _SECTION.size))
        self.sections = [SectionHeader(*row) for row in rows]
        strings = self.content(self.sections[names])
        self.named = {
            strings[each.name : strings.find(0, each.name)].decode("latin-1"): each
            for each in self.sections
        }

    def content(self, section: SectionHeader) -> bytearray:
        """Changes to the result are written."""
        if section not in self._edited:
            self._edited[section] = bytearray(self._read(section.offset, section.size))
        return self._edited[section]

    def of_kind(self, *kinds: int) -> list[SectionHeader]:
        return [each for each in self.sections if each.kind in kinds]

    def symbols(self) -> Iterator[tuple[bytearray, int, int, int, int]]:
        """Yield each symbol's table, its place there, its section's number, value and size."""
        for table in map(self.content, self.of_kind(*SYMBOL_TABLES)):
            for index, (*_, section, value, size) in enumerate(SYMBOL.iter_unpack(bytes(table))):
                yield table, index * SYMBOL.size, section, value, size

    def write(self, out: Path, section: SectionHeader, size: int, content: Iterable[bytes]) -> bool:
        """Write the file with a section's new content. False if zeros fill what it freed."""
        start, end, length = section.offset, section.offset + section.size, self._file.seek(0, 2)
        stale = [(each.offset, each.size, each) for each in self.sections]
        stale_table = (self._segments_at, len(self.segments) * _SEGMENT.size)
        cut = self._cut(section, size)
        section.size = size
        with out.open("wb") as file:
            file.writelines(blocks(Span(self._file, 0, start), start))
            file.writelines(content)
            file.seek(end - (cut or 0))
            file.writelines(blocks(Span(self._file, end, length), length - end))
            moved = [(at, n) for at, n, each in stale if each in self._edited]
            for at, count in (*moved, stale_table):
                file.seek(at - (cut or 0) * (at >= end))
                file.write(bytes(count))
            for at, data in self._parts():
                file.seek(at)
                file.write(data)
        return cut is not None

    def _parts(self) -> Iterator[tuple[int, bytes | bytearray]]:
        self._header[1:3] = self._segments_at, self._sections_at
        self._header[5] = len(self.segments)
        yield 0, _HEADER.pack(*self._header)
        yield from ((each.offset, data) for each, data in self._edited.items())
        yield self._segments_at, b"".join(_SEGMENT.pack(*astuple(e)) for e in self.segments)
        yield self._sections_at, b"".join(_SECTION.pack(*astuple(e)) for e in self.sections)

    def _read(self, start: int, size: int) -> bytes:
        return b"".join(blocks(Span(self._file, start, start + size), size))

    def _load_at(self, offset: int) -> SegmentHeader | None:
        loads = (each for each in self.segments if each.kind == _LOAD)
        return next((each for each in loads if 0 <= offset - each.offset < each.size), None)

    def _cut(self, section: SectionHeader, size: int) -> int | None:
        """Change the headers, and return the bytes to leave out. None if that cannot be done."""
        if not (load := self._load_at(section.offset)):
            return None
        end, freed = section.offset + section.size, section.size - size
        later = (e.align for e in self.segments if e.kind == _LOAD and e.offset + e.size > end)
        unit = max([_PAGE, *later])
        if load.offset + load.memory == end:
            load.grow(-freed)
            return self._shift(end, freed - freed % unit)
        if not (room := self._room()):
            return None if freed >= unit else 0
        slid, evicted, table = room
        taken = sum(each.size + 16 for each in evicted) + table + 16
        if (cut := (freed - taken) // unit * unit) <= 0:
            return 0
        self._grow_table(slid)
        tail, at = replace(load), end
        for each in reversed(evicted):
            at = (at - each.size) // 16 * 16
            self._move(each, at, load.address + at - load.offset)
        if table:
            at = self._segments_at = (at - table) // 16 * 16
            for own in (each for each in self.segments if each.kind == _PHDR):
                own.move(at, load.address + at - load.offset)
        tail.move(at, load.address + at - load.offset)
        tail.grow(load.offset - at)
        load.size = load.memory = section.offset + size - load.offset
        self.segments.insert(self.segments.index(load) + 1, tail)
        return self._shift(at, cut)

    def _room(self) -> tuple[list[SectionHeader], list[SectionHeader], int] | None:
        """Return the sections that move up and those that move away for one more program header.

        The number is the size of the table if that must move away itself. patchelf has then
        moved it before. A kernel before 5.18 could not start a program with such a table.
        """
        size = (len(self.segments) + 1) * _SEGMENT.size
        if self._segments_at != _HEADER.size:
            return None if any(e.kind == _INTERP for e in self.segments) else ([], [], size)
        end, slid, evicted = self._segments_at + size, [], []
        held = (each for each in self.sections if each.size and each.kind not in {0, _NOBITS})
        for each in sorted(held, key=lambda each: each.offset):
            if each.offset >= end:
                break
            if each.kind == _NOTE or each is self.named.get(".interp"):
                slid.append(each)
                end = each.offset + each.size + _SEGMENT.size
            elif each.kind in _TAG_OF and each.flags & _ALLOCATED:
                evicted.append(each)
            else:
                return None
        first = self._load_at(self._segments_at)
        fits = first and end <= -(-(first.offset + first.size) // _PAGE) * _PAGE
        return (slid, evicted, 0) if fits and not 0 < self._sections_at < end else None

    def _grow_table(self, slid: list[SectionHeader]) -> None:
        starts, step = {each.offset for each in slid}, _SEGMENT.size
        for segment in self.segments:
            if segment.kind == _PHDR:
                segment.grow(step)
            elif segment.kind != _LOAD and segment.offset in starts:
                segment.move(segment.offset + step, segment.address + step)
        for each in slid:
            self._move(each, each.offset + step, each.address + step)
        if self._segments_at == _HEADER.size and (first := self._load_at(self._segments_at)):
            table = self._segments_at + (len(self.segments) + 1) * step
            end = max([table, *(each.offset + each.size for each in slid)])
            first.grow(max(end - first.offset - first.size, 0))

    def _move(self, section: SectionHeader, offset: int, address: int) -> None:
        self.content(section)
        for tags in map(self.content, self.of_kind(_DYNAMIC)):
            for index, row in enumerate(_TAG.iter_unpack(bytes(tags))):
                if row == (_TAG_OF.get(section.kind), section.address):
                    _TAG.pack_into(tags, index * _TAG.size, row[0], address)
        number = self.sections.index(section)
        for table, at, owner, value, _ in self.symbols():
            if owner == number:
                struct.pack_into("<Q", table, at + 8, value + address - section.address)
        section.offset, section.address = offset, address

    def _shift(self, start: int, cut: int) -> int:
        headers: list[SegmentHeader | SectionHeader] = [*self.segments, *self.sections]
        for each in (each for each in headers if each.offset >= start):
            each.offset -= cut
        self._segments_at -= cut * (self._segments_at >= start)
        self._sections_at -= cut * (self._sections_at >= start)
        return cut
