"""The device code in a static archive, whose members may be ELF objects, bundles or bitcode."""

import mmap
import re
from collections.abc import Iterator

from rocsmith.formats import code_objects, offload, offload_binaries, sections
from rocsmith.formats.code_objects import Code
from rocsmith.formats.sections import DamagedFileError, ElfImage

MAGIC = b"!<arch>\n"
_BITCODE = b"BC\xc0\xde"
_OFFLOAD_BINARY = re.compile(offload_binaries.MAGIC + rb"[\1-\x0f]\0\0\0")


def bundles_in(data: mmap.mmap) -> Iterator[frozenset[Code]]:
    """Yield one set of code objects for each source file that had device code."""
    for start, end in _members(data):
        head = data[start : min(start + 64, end)]
        if head.startswith(sections.MAGIC + b"\2"):
            yield from code_objects.in_image(ElfImage(data, start, end))
        elif offload.EITHER.match(head):
            yield from code_objects.in_bundles(data, start, end)
        elif head.startswith(_BITCODE):
            yield from _in_bitcode(data[start:end])
        data.madvise(mmap.MADV_DONTNEED)  # An archive can have gigabytes.


def _members(data: mmap.mmap) -> Iterator[tuple[int, int]]:
    at = len(MAGIC)
    while at < len(data):
        size, start = data[at + 48 : at + 58].strip(), at + 60
        if not size.isdigit() or (end := start + int(size)) > len(data):
            raise DamagedFileError("is cut short")
        yield start, end
        at = end + end % 2


def _in_bitcode(module: bytes) -> Iterator[frozenset[Code]]:
    """Find the device code in an object from -flto, where it may start at any bit offset."""
    has_bundle, has_images = b"hip_fatbin" in module, offload_binaries.SECTION.encode() in module
    if not (has_bundle or has_images):
        return
    bits = int.from_bytes(module, "little")
    for shift in range(8):
        data = (bits >> shift).to_bytes(len(module), "little")
        if has_bundle:
            yield from code_objects.in_bundles(data, 0, len(data))
        if has_images and (first := _OFFLOAD_BINARY.search(data)):
            yield from code_objects.in_offload_binaries(data, first.start(), len(data))
