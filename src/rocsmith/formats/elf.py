"""What the dynamic linker reads from an ELF file."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.dynamic import DynamicSection
from elftools.elf.elffile import ELFFile
from elftools.elf.gnuversions import GNUVerDefSection, GNUVerNeedSection, GNUVerSymSection
from elftools.elf.sections import SymbolTableSection

from rocsmith.errors import BuildError

_X86_64 = 62
_HIDDEN_VERSION = 0x8000


@dataclass(frozen=True)
class Dynamic:
    soname: str | None
    needed: Mapping[str, frozenset[str]]
    """Each library that is needed, with the symbol versions that it must have."""
    versions: frozenset[str]
    """The symbol versions that this file defines."""
    search_path: tuple[str, ...]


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
    except ELFError as error:
        raise BuildError(f"{path} is not a sound ELF file: {error}.") from None


def dynamic(path: Path) -> Dynamic:
    soname = None
    needed: dict[str, frozenset[str]] = {}
    search_path: list[str] = []
    with opened(path) as elf:
        for section in elf.iter_sections():
            if isinstance(section, DynamicSection):
                for tag in section.iter_tags():
                    soname = getattr(tag, "soname", soname)
                    search_path += getattr(tag, "runpath", getattr(tag, "rpath", "")).split(":")
                    if library := getattr(tag, "needed", None):
                        needed.setdefault(library, frozenset())
            elif isinstance(section, GNUVerNeedSection):
                for owner, versions in section.iter_versions():
                    needed[str(owner.name)] = frozenset(version.name for version in versions)
        defined = frozenset(_defined_versions(elf).values())
    return Dynamic(soname, needed, defined, tuple(filter(None, search_path)))


def exported_functions(path: Path) -> dict[str, str | None]:
    """Each function that a library exports, with its default symbol version."""
    with opened(path) as elf:
        symbols, indexes = map(elf.get_section_by_name, (".dynsym", ".gnu.version"))
        if not isinstance(symbols, SymbolTableSection):
            return {}
        names = _defined_versions(elf)
        functions = {}
        for number, symbol in enumerate(symbols.iter_symbols()):
            if symbol["st_info"]["type"] == "STT_FUNC" and symbol["st_shndx"] != "SHN_UNDEF":
                versioned = isinstance(indexes, GNUVerSymSection) and indexes.get_symbol(number)
                index = versioned["ndx"] if versioned else None
                if not (isinstance(index, int) and index & _HIDDEN_VERSION):
                    functions[symbol.name] = names.get(index) if isinstance(index, int) else None
        return functions


def _defined_versions(elf: ELFFile) -> dict[int, str]:
    section = elf.get_section_by_name(".gnu.version_d")
    if not isinstance(section, GNUVerDefSection):
        return {}
    versions = {each["vd_ndx"]: next(names).name for each, names in section.iter_versions()}
    versions.pop(1, None)  # The first entry names the file itself.
    return versions
