"""Replacing the offload bundles in a program or library.

Each source file has a bundle in .hip_fatbin, and a wrapper in .hipFatBinSegment that points to it.
The program gives the wrapper to the runtime, so a bundle can move if its wrapper follows.
"""

import math
import struct
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO

from rocsmith.formats.offload import ALIGNMENT, OffloadBundle
from rocsmith.slim.bundles import Piece, require_padding
from rocsmith.slim.elf_layout import RELA, SYMBOL, ElfLayout
from rocsmith.slim.selection import NotUnderstoodError

SECTION = ".hip_fatbin"
_WRAPPER, _POINTER_AT = 24, 8
_RELOCATION, _ADDRESS = struct.Struct("<QIIq"), struct.Struct("<Q")
_ABSOLUTE, _RELATIVE = 1, 8


class FatBinary:
    """A program or library with device code. Raises NotUnderstoodError and DamagedFileError."""

    def __init__(self, file: IO[bytes]) -> None:
        self._layout = layout = ElfLayout(file)
        self._section = section = layout.named[SECTION]
        if not (wrappers := layout.named.get(".hipFatBinSegment")):
            raise NotUnderstoodError("has device code that nothing registers")
        self._wrappers = layout.content(wrappers)
        self._pointers = range(_POINTER_AT, wrappers.size, _WRAPPER)
        pointed = {
            wrappers.address + at: _ADDRESS.unpack_from(self._wrappers, at)[0]
            for at in self._pointers
        }
        self._addends = list(self._relocate(pointed))
        self._starts = sorted(set(pointed.values()))
        if not (
            self._starts and self._starts[0] == section.address and self._has(self._starts[-1])
        ):
            raise NotUnderstoodError("registers device code that is not in its place")
        places = [start - section.address + section.offset for start in self._starts]
        self._limits = [*places[1:], section.offset + section.size]
        self.bundles = [
            OffloadBundle.at(file, start, limit)
            for start, limit in zip(places, self._limits, strict=True)
        ]
        by_start = dict(zip(self._starts, self.bundles, strict=True))
        self.registered = [by_start[address] for address in pointed.values()]
        """The bundle of each wrapper, as the runtime gets it."""

    def require_movable(self) -> None:
        """Refuse a file in which moving the bundles would lose data or break a reference."""
        for bundle, limit in zip(self.bundles, self._limits, strict=True):
            require_padding(bundle, limit)
        addends = {addend for _, _, addend in self._addends}
        if not addends | {value for _, _, value, _ in self._symbols()} <= set(self._starts):
            raise NotUnderstoodError("refers to the inside of an offload bundle")

    def write(self, out: Path, pieces: Sequence[Piece]) -> bool:
        """Write the file with `pieces` as its bundles. Return whether freed space was cut out."""
        align, end, moved = math.gcd(ALIGNMENT, *self._starts), self._section.address, {}
        for start, piece in zip(self._starts, pieces, strict=True):
            moved[start] = (end + -end % align, piece)
            end = moved[start][0] + piece.size
        for table, at, addend in self._addends:
            _ADDRESS.pack_into(table, at, moved[addend][0])
        for at in self._pointers:
            if found := moved.get(_ADDRESS.unpack_from(self._wrappers, at)[0]):
                _ADDRESS.pack_into(self._wrappers, at, found[0])
        for table, at, value, size in self._symbols():
            address, piece = moved[value]
            struct.pack_into("<QQ", table, at + 8, address, size and piece.size)
        size = end - self._section.address
        return self._layout.write(out, self._section, size, self._packed(moved))

    def _packed(self, moved: Mapping[int, tuple[int, Piece]]) -> Iterator[bytes]:
        end = self._section.address
        for address, piece in moved.values():
            yield bytes(address - end)
            yield from piece.blocks()
            end = address + piece.size

    def _has(self, address: int) -> bool:
        return 0 <= address - self._section.address < self._section.size

    def _symbols(self) -> Iterator[tuple[bytearray, int, int, int]]:
        number = self._layout.sections.index(self._section)
        rows = self._layout.symbols()
        return ((table, at, value, size) for table, at, n, value, size in rows if n == number)

    def _relocate(self, pointed: dict[int, int]) -> Iterator[tuple[bytearray, int, int]]:
        """Apply the relocations to `pointed`, which maps a wrapper's pointer to its value.

        Yield (table, offset, addend) for each addend that points into the device code.
        """
        layout = self._layout
        for section in (rela for rela in layout.of_kind(RELA) if rela.address):
            table = layout.content(section)
            for index, (place, kind, symbol, addend) in enumerate(_RELOCATION.iter_unpack(table)):
                if kind == _RELATIVE and self._has(addend):
                    yield table, index * _RELOCATION.size + 16, addend
                if place in pointed and kind == _RELATIVE:
                    pointed[place] = addend
                elif place in pointed and kind == _ABSOLUTE and not addend:
                    symbols = layout.content(layout.sections[section.link])
                    pointed[place] = SYMBOL.unpack_from(symbols, symbol * SYMBOL.size)[4]
                elif place in pointed:
                    raise NotUnderstoodError("registers its device code in an unknown way")
