"""Changing which version of a symbol an ELF file asks for."""

import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from elftools.elf.hash import ELFHashTable

from rocsmith.errors import BuildError
from rocsmith.formats.sections import ElfImage, mapping

_NEED, _NEEDED_VERSION = struct.Struct("<HHIII"), struct.Struct("<IHHII")
_DEFINITION, _INDEX = struct.Struct("<4xH6xII"), struct.Struct("<H")


@dataclass(frozen=True)
class VersionNeed:
    """One version that a file needs of a library."""

    library: str
    version: str
    index: int
    at: int
    """The file offset of its entry in .gnu.version_r."""
    symbols: Mapping[str, int]
    """The symbols that need this version, each with the file offset of its .gnu.version entry."""


def needs_in(path: Path) -> list[VersionNeed]:
    image = ElfImage(mapping(path))
    if not (table := image.sections.get(".gnu.version_r")):
        return []
    strings, symbols, found = image.content(".dynstr"), list(_symbols(image)), []
    at, step = table.start, 1
    while step:
        _, count, file, first, step = _NEED.unpack_from(image.data, at)
        entry = at + first
        for _ in range(count):
            _, _, index, name, following = _NEEDED_VERSION.unpack_from(image.data, entry)
            own = {symbol: place for symbol, version, place in symbols if version == index}
            found.append(
                VersionNeed(
                    library=_text(strings, file),
                    version=_text(strings, name),
                    index=index,
                    at=entry,
                    symbols=own,
                )
            )
            entry += following
        at += step
    return found


def default_versions(library: Path) -> dict[str, str]:
    """Return the version of each symbol that a new program would get from a library."""
    image, names = ElfImage(mapping(library)), {}
    strings, at, step = image.content(".dynstr"), image.sections[".gnu.version_d"].start, 1
    while step:
        index, first, step = _DEFINITION.unpack_from(image.data, at)
        names[index] = _text(strings, struct.unpack_from("<I", image.data, at + first)[0])
        at += step
    return {symbol: names[index] for symbol, index, _ in _symbols(image) if index in names}


def replace_need(path: Path, need: VersionNeed, versions: Mapping[str, str]) -> None:
    """Rebind each symbol of a need to its version in `versions`, by editing the file in place.

    The need's entry is reused for one of the new versions. The file must already need the others.
    """
    others = {
        other.version: other.index for other in needs_in(path) if other.library == need.library
    }
    wanted = sorted({versions[symbol] for symbol in need.symbols}, key=lambda v: (v in others, v))
    name = ElfImage(mapping(path)).content(".dynstr").find(f"{wanted[0]}\0".encode())
    if name < 0 or any(version not in others for version in wanted[1:]):
        raise BuildError(f"{path.name} has no room to ask for {' and '.join(wanted)}.")
    with path.open("r+b") as file:
        file.seek(need.at)
        file.write(struct.pack("<IHHI", ELFHashTable.elf_hash(wanted[0]), 0, need.index, name))
        for symbol, place in need.symbols.items():
            file.seek(place)
            file.write(_INDEX.pack((others | {wanted[0]: need.index})[versions[symbol]]))


def _symbols(image: ElfImage) -> Iterator[tuple[str, int, int]]:
    """Yield (name, version index, file offset of that index) for each dynamic symbol."""
    strings, indexes = image.content(".dynstr"), image.sections[".gnu.version"]
    for number, (name,) in enumerate(struct.iter_unpack("<I20x", image.content(".dynsym"))):
        place = indexes.start + number * _INDEX.size
        yield _text(strings, name), _INDEX.unpack_from(image.data, place)[0], place


def _text(strings: bytes, start: int) -> str:
    return strings[start : strings.find(0, start)].decode("latin-1")
