"""The empty code object that `slim` leaves in a fat binary for each target that it drops.

Before July 2026, HIP looks for each card's code in turn, and gives up at the first card that has
none. The cards after that one then have no code either.
"""

import struct

SIZE = 509
"""A placeholder is known by its size. A linked code object has several times as many bytes."""
_HEADER, _SECTION = struct.Struct("<16sHHIQQQIHHHHHH"), struct.Struct("<IIQQQQIIQQ")
# 64 bits, little-endian, for the HSA runtime, code object version 4.
_IDENTITY = b"\x7fELF\2\1\1\x40\2"
_SHARED_OBJECT, _AMDGPU, _STRING_TABLE = 3, 224, 3
_NAMES = b"\0.shstrtab\0.strtab\0rocsmith slim has removed the code for this target.\0"


def placeholder(machine: int) -> bytes:
    """Return an ELF file with no kernel, for an EF_AMDGPU_MACH."""
    names_at = _HEADER.size + 3 * _SECTION.size
    tables = (
        _SECTION.pack(_NAMES.index(name), _STRING_TABLE, 0, 0, names_at, len(_NAMES), 0, 0, 1, 0)
        for name in (b".shstrtab", b".strtab")
    )
    header = _HEADER.pack(
        *(_IDENTITY, _SHARED_OBJECT, _AMDGPU, 1, 0, 0, _HEADER.size, machine),
        *(_HEADER.size, 0, 0, _SECTION.size, 3, 1),
    )
    return b"".join([header, bytes(_SECTION.size), *tables, _NAMES]).ljust(SIZE, b"\0")
