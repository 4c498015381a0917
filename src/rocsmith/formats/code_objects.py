"""Code objects, offload bundles and fat binaries, and which targets they have code for.

The layout of a code object is in LLVM's AMDGPUUsage document.
"""

import io
import mmap
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile

from rocsmith.formats import elf, offload, offload_binaries
from rocsmith.formats.sections import DamagedFileError, ElfImage, mapping
from rocsmith.spec.targets import Target, target_id

# Two patterns, as one with both would have no literal prefix and be six times slower.
_VERSIONS = [re.compile(name + rb" (\d+\.\d+\.\d+)") for name in (b"LLD", b"clang version")]

SPIRV = "amdgcnspirv"
"""The name of portable code, which the runtime compiles for any device."""
_AMDGPU = 224
_FEATURES = {2: False, 3: True}


@dataclass(frozen=True)
class Code:
    """What one code object was compiled for. A feature that is None runs with either setting."""

    name: str
    sramecc: bool | None = None
    xnack: bool | None = None
    is_picked_by_hip_7: bool = False
    """Whether HIP 7 or later must find it in a bundle."""

    def is_for(self, target: Target) -> bool:
        is_named = self.name in {target.name, target.processor.generic}
        return is_named and not self.is_overlooked_on(target)

    def is_overlooked_on(self, target: Target) -> bool:
        """Whether HIP misses this generic code, though the target could run it.

        HIP 7 asks for the generic target with the card's features. No entry matches
        gfx9-generic:sramecc+, as that target has no such feature.
        """
        if not (self.is_picked_by_hip_7 and target.generic):
            return False
        has_more = bool({*target.processor.features} - {*target.generic.features})
        return has_more and self.name == target.processor.generic

    def runs_on(self, device: Target) -> bool:
        pairs = ((self.sramecc, device.sramecc), (self.xnack, device.xnack))
        return self.is_for(device) and all(None in pair or pair[0] == pair[1] for pair in pairs)

    def __str__(self) -> str:
        return target_id(self.name, self.sramecc, self.xnack)


def as_picked_by(runtime: str, bundles: Iterable[frozenset[Code]]) -> list[frozenset[Code]]:
    """Return bundles as the HIP runtime with a soname sees them."""
    major = re.search(r"\.so\.(\d+)", runtime)
    if not major or int(major[1]) < 7:
        return list(bundles)
    return [
        frozenset(replace(code, is_picked_by_hip_7=True) for code in bundle) for bundle in bundles
    ]


def why_overlooked(bundles: Iterable[Iterable[Code]], device: Target) -> str:
    """Return a sentence to append if the bundles have generic code that HIP misses."""
    if not any(code.is_overlooked_on(device) for bundle in bundles for code in bundle):
        return ""
    return f" HIP 7 does not take {device.processor.generic} from a bundle for {device.name}."


def in_library(path: Path) -> list[frozenset[Code]]:
    """Return one set of code objects for each source file that had device code."""
    return in_image(ElfImage(mapping(path)))


def in_image(image: ElfImage) -> list[frozenset[Code]]:
    """Like `in_library`. An object file from -fgpu-rdc has one section for each target.

    With the new offload driver, and with OpenMP, it has one section of offload binaries.
    """
    fat = image.sections.get(".hip_fatbin")
    apart = (name for name in image.sections if name.startswith(offload.PLAIN.decode()))
    bundles = list(in_bundles(image.data, fat.start, fat.end)) if fat else []
    if images := image.sections.get(offload_binaries.SECTION):
        bundles += in_offload_binaries(image.data, images.start, images.end)
    return [*bundles, *filter(None, [frozenset(filter(None, map(code_named, apart)))])]


def is_compressed(image: ElfImage) -> bool:
    """Whether a binary's bundles are compressed. One flag sets all, so only the first is read."""
    fat = image.sections.get(".hip_fatbin")
    first = fat and offload.EITHER.search(image.data, fat.start, fat.end)
    return bool(first and first[0].startswith(offload.COMPRESSED))


def is_code_file(header: bytes) -> bool:
    """Whether a file that starts with these 64 bytes is a code object or an offload bundle."""
    return bool(offload.EITHER.match(header) or of_elf(header, {}))


def in_file(path: Path, processors: Mapping[int, str], runtime: str = "") -> frozenset[Code]:
    """Read a code object or a bundle.

    `processors` maps ELF machine numbers to names, and `runtime` is as for `as_picked_by`.
    """
    data = mapping(path)
    if offload.EITHER.match(data):
        return as_picked_by(runtime, [next(in_bundles(data, 0, len(data)), frozenset())])[0]
    if not (code := of_elf(data[:64], processors)):
        raise DamagedFileError("is not a code object")
    ElfImage(data)
    return frozenset([code])


def of_elf(header: bytes, processors: Mapping[int, str]) -> Code | None:
    """Return the target in an ELF header, or None if the file is no AMDGPU code object."""
    if len(header) < 64 or header[:4] != b"\x7fELF" or header[18] != _AMDGPU:
        return None
    flags = int.from_bytes(header[48:52], "little")
    name = processors.get(flags & 0xFF, f"machine {flags & 0xFF:#x}")
    if header[8] < 2:  # Before code object v4, a feature's "off" and "any" had the same bits.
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


def in_offload_binaries(data: mmap.mmap | bytes, start: int, end: int) -> list[frozenset[Code]]:
    """Return one set of code objects for each source file. A repeated target starts a new set."""
    sources: list[set[Code]] = []
    for code in filter(None, map(code_named, offload_binaries.architectures(data, start, end))):
        if not sources or code in sources[-1]:
            sources.append(set())
        sources[-1].add(code)
    return list(map(frozenset, sources))


def in_bundles(data: mmap.mmap | bytes, start: int, end: int) -> Iterator[frozenset[Code]]:
    """Yield the code of each offload bundle in a part of a file.

    A bundle with only a host entry and placeholders has lost its code to slimming.
    """
    while found := offload.EITHER.search(data, start, end):
        size, entries = offload.head_of(data, start := found.start())
        if start + size > end:
            raise DamagedFileError("has an offload bundle that is cut short")
        start += max(size, len(offload.PLAIN))
        named = (code_named(entry.name) for entry in entries if entry.has_content)
        is_emptied = all(
            entry.name.startswith("host-") or entry.is_placeholder for entry in entries
        )
        if (codes := frozenset(filter(None, named))) or (entries and is_emptied):
            yield codes
        if isinstance(data, mmap.mmap):
            data.madvise(mmap.MADV_DONTNEED)  # A library can have gigabytes.


def code_named(entry: str) -> Code | None:
    """Parse a target id, or the name of a bundle's entry."""
    if not (found := re.search(rf"(?:^|-)(gfx[\w-]+|{SPIRV})((?::\w+[+-])*)$", entry)):
        return None
    features = {name: sign == "+" for name, sign in re.findall(r"(\w+)([+-])", found[2])}
    return Code(found[1], features.get("sramecc"), features.get("xnack"))
