"""Code objects, offload bundles and fat binaries, and which targets they have code for.

The layouts are in LLVM's AMDGPUUsage and ClangOffloadBundler documents. To tell the targets, a
compressed bundle is decompressed just as far as its table of contents.
"""

import hashlib
import io
import mmap
import re
import struct
import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import zstandard
from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile

from rocsmith.formats import elf
from rocsmith.formats.sections import DamagedFileError, ElfImage, mapping
from rocsmith.spec.targets import Target, target_id

# One pattern for both would have no fixed start, and be six times slower in a large library.
_VERSIONS = [re.compile(name + rb" (\d+\.\d+\.\d+)") for name in (b"LLD", b"clang version")]

SPIRV = "amdgcnspirv"
"""The name of portable code, which the runtime compiles for any device."""
_BUNDLE = b"__CLANG_OFFLOAD_BUNDLE__"
_EITHER_BUNDLE = re.compile(rb"__CLANG_OFFLOAD_BUNDLE__|CCOB[\1-\3]\0[\0\1]\0")
_COMPRESSED_HEADERS = {1: "<8xI8x", 2: "<8xII8x", 3: "<8xQQ8x"}
_CONTENTS_BYTES = 1 << 14
_LARGEST_BLOCK = 1 << 18
_ALIGNMENT = 4096
_AMDGPU = 224
_FEATURES = {2: False, 3: True}


@dataclass(frozen=True)
class Code:
    """What one code object was compiled for. A feature that is None runs with either setting."""

    name: str
    sramecc: bool | None = None
    xnack: bool | None = None

    def is_for(self, target: Target) -> bool:
        return self.name in {target.name, target.processor.generic}

    def runs_on(self, device: Target) -> bool:
        pairs = ((self.sramecc, device.sramecc), (self.xnack, device.xnack))
        return self.is_for(device) and all(None in pair or pair[0] == pair[1] for pair in pairs)

    def __str__(self) -> str:
        return target_id(self.name, self.sramecc, self.xnack)


def in_library(path: Path) -> list[frozenset[Code]]:
    """Return one set of code objects for each source file that had device code."""
    return in_image(ElfImage(mapping(path)))


def in_image(image: ElfImage) -> list[frozenset[Code]]:
    """Like `in_library`. An object file from -fgpu-rdc has one section for each target."""
    fat = image.sections.get(".hip_fatbin")
    apart = (name for name in image.sections if name.startswith(_BUNDLE.decode()))
    bundles = _bundles(image.data, fat.start, fat.end) if fat else ()
    return list(filter(None, [*bundles, frozenset(filter(None, map(code_named, apart)))]))


def is_code_file(header: bytes) -> bool:
    """Whether a file that starts with these 64 bytes is a code object or an offload bundle."""
    return bool(_EITHER_BUNDLE.match(header) or of_elf(header, {}))


def in_file(path: Path, processors: Mapping[int, str]) -> frozenset[Code]:
    """Read a code object or a bundle. `processors` maps ELF machine numbers to names."""
    data = mapping(path)
    if _EITHER_BUNDLE.match(data):
        return next(_bundles(data, 0, len(data)))
    if not (code := of_elf(data[:64], processors)):
        raise DamagedFileError("is not a code object")
    ElfImage(data)
    return frozenset([code])


def of_elf(header: bytes, processors: Mapping[int, str]) -> Code | None:
    if len(header) < 64 or header[:4] != b"\x7fELF" or header[18] != _AMDGPU:
        return None
    flags = int.from_bytes(header[48:52], "little")
    name = processors.get(flags & 0xFF, f"machine {flags & 0xFF:#x}")
    if header[8] < 2:  # Before code object v4, features were not told apart from "any".
        return Code(name)
    return Code(name, _FEATURES.get(flags >> 10 & 3), _FEATURES.get(flags >> 8 & 3))


def is_stripped(path: Path) -> bool:
    """Whether a code object has lost its symbols. strip skips bundles, as they are not ELF."""
    with path.open("rb") as file:
        if file.read(4) != b"\x7fELF":
            return False
    return not elf.extent(path, ".symtab")[1]


def compiler_of(code: bytes) -> str | None:
    """Return the version of the clang that made a code object."""
    try:
        comment = ELFFile(io.BytesIO(code)).get_section_by_name(".comment")
        found = compiler_versions(comment.data() if comment else b"")
    except ELFError:
        return None
    return found[-1] if found else None


def compiler_versions(data: bytes | memoryview) -> list[str]:
    """Return the versions of clang and lld that some bytes name, in order."""
    found = (match for pattern in _VERSIONS for match in pattern.finditer(data))
    return [match[1].decode() for match in sorted(found, key=re.Match.start)]


def _bundles(data: mmap.mmap, start: int, end: int) -> Iterator[frozenset[Code]]:
    while found := _EITHER_BUNDLE.search(data, start, end):
        start = found.start()
        try:
            size, entries = _head(data, start)
        except (struct.error, zlib.error, zstandard.ZstdError) as error:
            raise DamagedFileError(f"has a damaged offload bundle ({error})") from None
        if start + size > end:
            raise DamagedFileError("has an offload bundle that is cut short")
        start += max(size, len(_BUNDLE))
        yield frozenset(filter(None, (code_named(name) for _, length, name in entries if length)))


def extents(data: mmap.mmap | bytes, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each bundle. A compressed bundle of version 1 has no size."""
    while found := _EITHER_BUNDLE.search(data, start, end):
        start = found.start()
        size = _head(data, start)[0]
        if size:
            yield start, start + size
        start += max(size, len(_BUNDLE))


def expanded(bundle: bytes) -> bytes:
    if bundle.startswith(_BUNDLE):
        return bundle
    return _decompressed(bundle, -1)[1]


def only(bundle: bytes, keep: Callable[[Code], bool]) -> bytes:
    """Return an uncompressed bundle with only the code objects that are to be kept."""
    entries = [
        each for each in _contents(bundle) if not (code := code_named(each[2])) or keep(code)
    ]
    table, body = bytearray(_BUNDLE + struct.pack("<Q", len(entries))), bytearray()
    body += bytes(len(table) + sum(24 + len(name) for _, _, name in entries))
    for offset, size, name in entries:
        body += bytes(-len(body) % _ALIGNMENT)
        table += struct.pack("<QQQ", len(body), size, len(name)) + name.encode()
        body += bundle[offset : offset + size]
    return bytes(table + body[len(table) :])


def compressed_like(original: bytes, plain: bytes, zstd: bytes) -> bytes:
    """Return a compressed bundle of the original's version. Its hash is a truncated MD5."""
    (version,) = struct.unpack_from("<4xH", original)
    header = struct.Struct(_COMPRESSED_HEADERS[version])
    sizes = header.pack(header.size + len(zstd), len(plain))[8:-8]
    hashed = hashlib.md5(plain, usedforsecurity=False).digest()[:8]
    return b"CCOB" + struct.pack("<HH", version, 1) + sizes + hashed + zstd


def _head(data: mmap.mmap | bytes, start: int) -> tuple[int, list[tuple[int, int, str]]]:
    """Return the size of a bundle, and its table of contents."""
    if data[start : start + len(_BUNDLE)] == _BUNDLE:
        entries = _contents(data[start : start + _CONTENTS_BYTES])
        return max((offset + length for offset, length, _ in entries), default=0), entries
    size, contents = _decompressed(data[start : start + _LARGEST_BLOCK], _CONTENTS_BYTES)
    return size, _contents(contents)


def _decompressed(bundle: bytes, most: int) -> tuple[int, bytes]:
    """Return a compressed bundle's size, which version 1 lacks, and its first plain bytes."""
    version, method = struct.unpack_from("<4xHH", bundle)
    header = struct.Struct(_COMPRESSED_HEADERS[version])
    size = header.unpack_from(bundle)[0] if version > 1 else 0
    stream = bundle[header.size : size or None]
    if method == 0:
        return size, zlib.decompressobj().decompress(stream, max(most, 0))
    decompressor = zstandard.ZstdDecompressor(max_window_size=1 << 31)
    return size, decompressor.stream_reader(stream).read(most)


def _contents(bundle: bytes) -> list[tuple[int, int, str]]:
    (count,) = struct.unpack_from("<Q", bundle, len(_BUNDLE))
    entries, at = [], len(_BUNDLE) + 8
    for _ in range(count):
        offset, size, length = struct.unpack_from("<QQQ", bundle, at)
        entries.append((offset, size, bundle[at + 24 : at + 24 + length].decode(errors="replace")))
        at += 24 + min(length, len(bundle))
    return entries


def code_named(entry: str) -> Code | None:
    """Parse a target id, or the name of a bundle's entry."""
    if not (found := re.search(rf"(?:^|-)(gfx[\w-]+|{SPIRV})((?::\w+[+-])*)$", entry)):
        return None
    features = {name: sign == "+" for name, sign in re.findall(r"(\w+)([+-])", found[2])}
    return Code(found[1], features.get("sramecc"), features.get("xnack"))
