"""Deciding from its content whether a file with device code is kept, rewritten or removed."""

import struct
import tempfile
from dataclasses import dataclass
from pathlib import Path

from rocsmith import progress
from rocsmith.formats import code_objects, kpack, offload, sections, static_archives
from rocsmith.formats.code_objects import Code, code_named
from rocsmith.formats.offload import OffloadBundle
from rocsmith.formats.sections import DamagedFileError, ElfImage, mapping
from rocsmith.formats.tree import remove
from rocsmith.slim import bundles, fat_binaries
from rocsmith.slim.compressors import Compressors
from rocsmith.slim.fat_binaries import FatBinary
from rocsmith.slim.selection import NotUnderstoodError, Selection

_LINKED = {2, 3}


@dataclass(frozen=True)
class Fate:
    """What slimming does with a file. By default it is kept, and holds nothing unneeded."""

    removed: bool = False
    content: Path | None = None
    """The rewritten file that replaces it."""
    why_kept: str = ""
    """If it may still hold bytes that no chosen target needs, the reason."""


def header_of(file: Path) -> bytes:
    with file.open("rb", buffering=0) as opened:
        return opened.read(64)


def codes_in(file: Path, selection: Selection) -> set[Code] | None:
    """Return the targets that a file has code for, or None if it has no device code."""
    header = header_of(file)
    if code_objects.is_code_file(header):
        return set(code_objects.in_file(file, selection.processors))
    if header.startswith(b"KPAK"):
        names = (name for ids in kpack.table_of(file).values() for name in ids)
        return {code_named(name) or Code(name) for name in names}
    if header.startswith(static_archives.MAGIC):
        return set[Code]().union(*static_archives.bundles_in(mapping(file))) or None
    if header.startswith(sections.MAGIC + b"\2"):
        return set[Code]().union(*code_objects.in_library(file)) or None
    return None


@dataclass(frozen=True)
class CodeFiles:
    selection: Selection
    compressors: Compressors
    scratch: Path

    def fate(self, file: Path) -> Fate | None:
        """Return a file's fate, or None if it has no device code."""
        try:
            if (codes := codes_in(file, self.selection)) is None:
                return None
            if any(self.selection.drops(code.name) for code in codes):
                return self._with_others(file, codes)
            if unknown := {code.name for code in codes} - {
                *self.selection.chosen,
                code_objects.SPIRV,
            }:
                return Fate(why_kept=f"has code for the unknown {min(unknown)}")
        except DamagedFileError as error:
            return Fate(why_kept=error.message)
        except NotUnderstoodError as error:
            return Fate(why_kept=str(error))
        except (struct.error, IndexError):
            return Fate(why_kept="has damaged ELF tables")
        return Fate()

    def _with_others(self, file: Path, codes: set[Code]) -> Fate:
        """Return the fate of a file that has code for targets which are dropped."""
        header = header_of(file)
        if header.startswith(static_archives.MAGIC):
            raise NotUnderstoodError("is a static archive")
        if header.startswith(sections.MAGIC) and not code_objects.is_code_file(header):
            image = ElfImage(mapping(file))
            if image.kind not in _LINKED or image.machine != sections.X86_64:
                raise NotUnderstoodError("is no x86-64 program or shared library")
            return self._fat_binary(file)
        if offload.EITHER.match(header):
            return self._bundle(file)
        if all(self.selection.drops(code.name) for code in codes):
            return Fate(removed=True)
        raise NotUnderstoodError("is a kpack archive for several targets")

    def _bundle(self, file: Path) -> Fate:
        with file.open("rb") as opened:
            bundle = OffloadBundle.at(opened, 0, size := file.stat().st_size)
            bundles.require_padding(bundle, size)
            if all(self.selection.drops_entry(entry) for entry in bundle.entries if entry.size):
                return Fate(removed=True)
            work = Path(tempfile.mkdtemp(dir=self.scratch))
            # HIP loads a bundle in a file of its own for one card at a time.
            (piece,) = bundles.slimmed(
                file, [bundle], self.selection, self.compressors, work, leaves_placeholders=False
            )
        with (work / "slimmed").open("wb") as out:
            out.writelines(piece.blocks())
        return Fate(content=work / "slimmed")

    def _fat_binary(self, file: Path) -> Fate:
        if fat_binaries.SECTION not in ElfImage(mapping(file)).sections:
            raise NotUnderstoodError(f"has device code outside {fat_binaries.SECTION}")
        with progress.step(f"Slim {file.name}"), file.open("rb") as opened:
            (binary := FatBinary(opened)).require_movable()
            work = Path(tempfile.mkdtemp(dir=self.scratch))
            pieces = bundles.slimmed(
                file,
                binary.bundles,
                self.selection,
                self.compressors,
                work,
                leaves_placeholders=True,
            )
            is_cut = binary.write(out := work.with_suffix(".slimmed"), pieces)
        remove(work)
        why = "has no room for another program header, so zeros stand for the code that was dropped"
        return Fate(content=out, why_kept="" if is_cut else why)
