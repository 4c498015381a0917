"""kpack archives, in which AMD's current builds keep a library's device code outside the library.

The library's section .rocm_kpack_ref names its entry and where to look. An archive is "KPAK", a
version, and the offset of a MessagePack table that is keyed by ENTRY#BUNDLE and then by target.
"""

import re
import struct
from dataclasses import dataclass
from pathlib import Path

import msgpack

from rocsmith.formats.sections import DamagedFileError, ElfImage, mapping

SECTION = ".rocm_kpack_ref"
_HEADER = struct.Struct("<4sIQ")
_WRAPPER_BYTES = 24


@dataclass(frozen=True)
class KpackReference:
    entry: str
    patterns: tuple[str, ...]
    """Globs for the archives, relative to the library's folder."""
    bundles: int


def reference_in(library: ElfImage) -> KpackReference:
    """Read where a library looks for its device code."""
    try:
        (unpacker := msgpack.Unpacker()).feed(library.content(SECTION))
        data = unpacker.unpack()
        # A .kpm file lists the archives that lie beside it.
        paths = (re.sub(r"[^/]*\.kpm$", "*.kpack", path) for path in data["kpack_search_paths"])
        patterns = tuple(path.replace("@GFXARCH@", "*") for path in paths)
        count = len(library.content(".hipFatBinSegment")) // _WRAPPER_BYTES
        return KpackReference(str(data["kernel_name"]), patterns, max(count, 1))
    except (ValueError, LookupError, TypeError, msgpack.UnpackException):
        raise DamagedFileError(f"has an unreadable {SECTION}") from None


def table_of(archive: Path) -> dict[str, list[str]]:
    """Return the target ids that an archive has for each ENTRY#BUNDLE."""
    data = mapping(archive)
    try:
        magic, version, offset = _HEADER.unpack_from(data)
        if (magic, version) != (b"KPAK", 1):
            raise DamagedFileError("is not a kpack archive of version 1")
        return {str(k): list(map(str, v)) for k, v in msgpack.unpackb(data[offset:])["toc"].items()}
    except (struct.error, ValueError, LookupError, TypeError, AttributeError, OverflowError):
        raise DamagedFileError("is cut short") from None
