"""What the dynamic linker reads from an ELF file."""

import hashlib
import mmap
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.dynamic import DynamicSection
from elftools.elf.elffile import ELFFile
from elftools.elf.gnuversions import GNUVerDefSection, GNUVerNeedSection

from rocsmith.errors import BuildError

_X86_64 = 62
_TEXT_TAGS = ("soname", "rpath", "runpath")


@dataclass(frozen=True)
class Dynamic:
    soname: str | None
    needed: Mapping[str, frozenset[str]]
    """Each library that is needed, with the symbol versions that it must have."""
    versions: frozenset[str]
    """The symbol versions that this file defines."""
    search_path: tuple[str, ...]
    is_rpath: bool
    """An RPATH comes before LD_LIBRARY_PATH and is inherited. A RUNPATH is neither."""
    executable_stack: bool


def is_host_binary(path: Path) -> bool:
    """Whether a file is an x86-64 program or shared library."""
    with path.open("rb") as file:
        header = file.read(20)
    kind, machine = (int.from_bytes(header[at : at + 2], "little") for at in (16, 18))
    return header.startswith(b"\x7fELF") and kind in {2, 3} and machine == _X86_64


@contextmanager
def opened(path: Path) -> Iterator[ELFFile]:
    try:
        with path.open("rb") as file:
            yield ELFFile(file)
    except (ELFError, OverflowError, UnicodeDecodeError) as error:
        raise BuildError(f"{path} is not a sound ELF file: {error}.") from None


def dynamic(path: Path) -> Dynamic:
    """Read a file's dynamic section, symbol versions and stack flags."""
    needed: dict[str, frozenset[str]] = {}
    texts: dict[str, str] = {}
    with opened(path) as elf:
        section, wants = map(elf.get_section_by_name, (".dynamic", ".gnu.version_r"))
        for tag in section.iter_tags() if isinstance(section, DynamicSection) else ():
            texts |= {key: getattr(tag, key) for key in _TEXT_TAGS if hasattr(tag, key)}
            if library := getattr(tag, "needed", None):
                needed[library] = frozenset()
        for owner, versions in (
            wants.iter_versions() if isinstance(wants, GNUVerNeedSection) else ()
        ):
            needed[str(owner.name)] = frozenset(version.name for version in versions)
        defined = frozenset(_defined_versions(elf).values())
        # A file that says nothing about its stack gets an executable one.
        executable = all(stack["p_flags"] & 1 for stack in elf.iter_segments("PT_GNU_STACK"))
    search = tuple(filter(None, texts.get("runpath", texts.get("rpath", "")).split(":")))
    return Dynamic(
        soname=texts.get("soname"),
        needed=needed,
        versions=defined,
        search_path=search,
        is_rpath="runpath" not in texts,
        executable_stack=executable,
    )


def extent(path: Path, section: str) -> tuple[int, int]:
    """Return the start and end of a section in the file. A missing section is empty."""
    with opened(path) as elf:
        found = elf.get_section_by_name(section)
        if found is None or found["sh_type"] == "SHT_NOBITS":
            return 0, 0
        return found["sh_offset"], found["sh_offset"] + found["sh_size"]


def content(path: Path, section: str) -> bytes:
    return bytes(mapped(path, section))


def mapped(path: Path, section: str) -> memoryview:
    """Map a section into memory. For libLLVM, a copy would take longer than the search in it."""
    start, end = extent(path, section)
    with path.open("rb") as file:
        return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))[start:end]


def build_digest(path: Path) -> str:
    """Return a hash that identifies a library's build, and survives strip and patchelf."""
    hashed = hashlib.sha256(mapped(path, ".text"))
    hashed.update(mapped(path, ".rodata"))
    return hashed.hexdigest()


def _defined_versions(elf: ELFFile) -> dict[int, str]:
    section = elf.get_section_by_name(".gnu.version_d")
    if not isinstance(section, GNUVerDefSection):
        return {}
    versions = {
        definition["vd_ndx"]: next(names).name for definition, names in section.iter_versions()
    }
    versions.pop(1, None)  # The first entry names the file itself.
    return versions
