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
"""Maps the types of section that can be moved to the dynamic tag that alone points to each."""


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
            strings[section.name : strings.find(0, section.name)].decode("latin-1"): section
            for section in self.sections
        }

    def content(self, section: SectionHeader) -> bytearray:
        """Return a section's bytes, which `write` saves with any changes made to them."""
        if section not in self._edited:
            self._edited[section] = bytearray(self._read(section.offset, section.size))
        return self._edited[section]

    def of_kind(self, *kinds: int) -> list[SectionHeader]:
        return [section for section in self.sections if section.kind in kinds]

    def symbols(self) -> Iterator[tuple[bytearray, int, int, int, int]]:
        """Yield (table, offset in it, section number, value, size) for each symbol."""
        for table in map(self.content, self.of_kind(*SYMBOL_TABLES)):
            for index, (*_, section, value, size) in enumerate(SYMBOL.iter_unpack(bytes(table))):
                yield table, index * SYMBOL.size, section, value, size

    def write(self, out: Path, section: SectionHeader, size: int, content: Iterable[bytes]) -> bool:
        """Write the file with a section's new, shorter content.

        Return False if the freed space could not be cut out, and is filled with zeros.
        """
        start, end, length = section.offset, section.offset + section.size, self._file.seek(0, 2)
        stale = [(header.offset, header.size, header) for header in self.sections]
        stale_table = (self._segments_at, len(self.segments) * _SEGMENT.size)
        cut = self._cut(section, size)
        section.size = size
        with out.open("wb") as file:
            file.writelines(blocks(Span(self._file, 0, start), start))
            file.writelines(content)
            file.seek(end - (cut or 0))
            file.writelines(blocks(Span(self._file, end, length), length - end))
            moved = [(at, n) for at, n, header in stale if header in self._edited]
            for at, count in (*moved, stale_table):
                file.seek(at - cut if cut and at >= end else at)
                file.write(bytes(count))
            for at, data in self._parts():
                file.seek(at)
                file.write(data)
        return cut is not None

    def _parts(self) -> Iterator[tuple[int, bytes | bytearray]]:
        self._header[1:3] = self._segments_at, self._sections_at
        self._header[5] = len(self.segments)
        yield 0, _HEADER.pack(*self._header)
        yield from ((section.offset, data) for section, data in self._edited.items())
        yield (
            self._segments_at,
            b"".join(_SEGMENT.pack(*astuple(segment)) for segment in self.segments),
        )
        yield (
            self._sections_at,
            b"".join(_SECTION.pack(*astuple(section)) for section in self.sections),
        )

    def _read(self, start: int, size: int) -> bytes:
        return b"".join(blocks(Span(self._file, start, start + size), size))

    def _load_at(self, offset: int) -> SegmentHeader | None:
        loads = (segment for segment in self.segments if segment.kind == _LOAD)
        return next(
            (segment for segment in loads if 0 <= offset - segment.offset < segment.size), None
        )

    def _cut(self, section: SectionHeader, size: int) -> int | None:
        """Adjust the headers, and return how many bytes to cut out, or None if that cannot be."""
        if not (load := self._load_at(section.offset)):
            return None
        end, freed = section.offset + section.size, section.size - size
        later = (
            segment.align
            for segment in self.segments
            if segment.kind == _LOAD and segment.offset + segment.size > end
        )
        unit = max([_PAGE, *later])
        if load.offset + load.memory == end:
            load.grow(-freed)
            return self._shift(end, freed - freed % unit)
        if not (room := self._room()):
            return None if freed >= unit else 0
        slid, evicted, table = room
        taken = sum(header.size + 16 for header in evicted) + table + 16
        if (cut := (freed - taken) // unit * unit) <= 0:
            return 0
        self._grow_table(slid)
        tail, at = replace(load), end
        for header in reversed(evicted):
            at = (at - header.size) // 16 * 16
            self._move(header, at, load.address + at - load.offset)
        if table:
            at = self._segments_at = (at - table) // 16 * 16
            for own in (segment for segment in self.segments if segment.kind == _PHDR):
                own.move(at, load.address + at - load.offset)
        tail.move(at, load.address + at - load.offset)
        tail.grow(load.offset - at)
        load.size = load.memory = section.offset + size - load.offset
        self.segments.insert(self.segments.index(load) + 1, tail)
        return self._shift(at, cut)

    def _room(self) -> tuple[list[SectionHeader], list[SectionHeader], int] | None:
        """Plan room for one more program header, or return None if there is none.

        Return the sections that slide up, those that move into the freed space, and the size of the
        header table if it moves there too. It does so if patchelf has already moved it. A program
        with such a table gets None, as Linux before 5.18 could not start the result.
        """
        size = (len(self.segments) + 1) * _SEGMENT.size
        if self._segments_at != _HEADER.size:
            return (
                None
                if any(segment.kind == _INTERP for segment in self.segments)
                else ([], [], size)
            )
        end, slid, evicted = self._segments_at + size, [], []
        held = (
            section
            for section in self.sections
            if section.size and section.kind not in {0, _NOBITS}
        )
        for section in sorted(held, key=lambda section: section.offset):
            if section.offset >= end:
                break
            if section.kind == _NOTE or section is self.named.get(".interp"):
                slid.append(section)
                end = section.offset + section.size + _SEGMENT.size
            elif section.kind in _TAG_OF and section.flags & _ALLOCATED:
                evicted.append(section)
            else:
                return None
        first = self._load_at(self._segments_at)
        fits = first and end <= -(-(first.offset + first.size) // _PAGE) * _PAGE
        return (slid, evicted, 0) if fits and not 0 < self._sections_at < end else None

    def _grow_table(self, slid: list[SectionHeader]) -> None:
        starts, step = {section.offset for section in slid}, _SEGMENT.size
        for segment in self.segments:
            if segment.kind == _PHDR:
                segment.grow(step)
            elif segment.kind != _LOAD and segment.offset in starts:
                segment.move(segment.offset + step, segment.address + step)
        for section in slid:
            self._move(section, section.offset + step, section.address + step)
        if self._segments_at == _HEADER.size and (first := self._load_at(self._segments_at)):
            table = self._segments_at + (len(self.segments) + 1) * step
            end = max([table, *(section.offset + section.size for section in slid)])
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
        """Move everything from the offset `start` on down by `cut` bytes, and return `cut`."""
        headers: list[SegmentHeader | SectionHeader] = [*self.segments, *self.sections]
        for header in headers:
            if header.offset >= start:
                header.offset -= cut
        if self._segments_at >= start:
            self._segments_at -= cut
        if self._sections_at >= start:
            self._sections_at -= cut
        return cut
