"""Finding a tree's binaries and device code, by each file's content and not by its name."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rocsmith.errors import UsageError
from rocsmith.formats import code_objects, kpack, sections, static_archives
from rocsmith.formats.sections import DamagedFileError, ElfImage, mapping
from rocsmith.formats.tree import Tree
from rocsmith.knowledge import known
from rocsmith.subjects.sandbox import PRIVATE

LAYOUTS = known("subjects/layouts.yaml")
_NOT_LOADED = re.compile(LAYOUTS["not_loaded"])
_HEADER = re.compile(LAYOUTS["headers"])
_SHARED_OBJECT = re.compile(r"\.so(\.\d[\w.-]*)?(?<!\.debug)(?<!\.py)(?<!\.hmac)$")
CODE_FILES = (".hsaco", ".co")
_POINTERS = (b"version https://git-lfs", b"outs:\n- md5:")
_LINKER_SCRIPT = re.compile(rb"\s*(/\*|INPUT|GROUP|OUTPUT_FORMAT)")
POINTER = "is a Git LFS or DVC pointer"


def is_rocm_library(path: str) -> bool:
    return re.match(LAYOUTS["libraries"], posixpath.basename(path)) is not None


def is_pointer(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(32).startswith(_POINTERS)


@dataclass
class Contents:
    """What a scan has found. Paths are inside the tree, and have no symbolic links in them."""

    binaries: dict[str, list[str]] = field(default_factory=dict)
    """Each x86-64 program and shared library, with the libraries that it needs."""
    with_code: list[str] = field(default_factory=list)
    """The binaries that have device code, or refer to a kpack archive."""
    archives: list[str] = field(default_factory=list)
    code_files: list[str] = field(default_factory=list)
    damaged: dict[str, str] = field(default_factory=dict)
    """Libraries and code objects that cannot be loaded, each with the reason."""
    unjudged: list[str] = field(default_factory=list)
    """Sentences about what could not be read."""


def scan(tree: Tree, tops: Iterable[tuple[Path, str]], *, all_own: bool) -> Contents:
    """Search some folders. `tops` holds (host folder, path in the tree) pairs.

    Unless the files are `all_own`, a damaged library counts only if it has to do with ROCm.
    """
    found, mounts = Contents(), {} if all_own else tree.mounts
    for top, at in tops:
        place = tree.resolve(at).rstrip("/")
        for path, entry in _entries(found, top, place, tree=tree, mounts=mounts):
            named = is_rocm_library(path) or (all_own and bool(_SHARED_OBJECT.search(path)))
            try:
                if entry.is_file(follow_symlinks=False):
                    _read(found, path, mounts.get(path, Path(entry.path)), named=named)
                elif is_rocm_library(path) and entry.is_symlink() and not tree.exists(path):
                    found.damaged[path] = (
                        f"is a link to {Path(entry.path).readlink()}, which is missing"
                    )
            except DamagedFileError as error:
                if named or path.endswith(".hsaco") or _mentions_hip(Path(entry.path)):
                    found.damaged[path] = error.message
            except PermissionError:
                if named or path.endswith(CODE_FILES):
                    raise UsageError(f"Cannot read {entry.path}: permission denied.") from None
                if "/etc/" not in path:
                    found.unjudged.append(f"{path} cannot be read by this user.")
    return found


def _entries(
    found: Contents, folder: Path, at: str, *, tree: Tree, mounts: Mapping[str, Path]
) -> Iterator[tuple[str, os.DirEntry[str]]]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        if folder.is_dir():
            found.unjudged.append(f"{at} cannot be read by this user.")
        return
    for entry in entries:
        path = f"{at}/{entry.name}"
        if not entry.is_dir(follow_symlinks=False):
            if not _HEADER.search(path):
                yield path, entry
        elif not (_NOT_LOADED.search(path) or (not at and entry.name in PRIVATE)):
            # A package's /lib lies in /usr/lib of a root with a merged /usr.
            inner = mounts.get(path, Path(entry.path))
            yield from _entries(found, inner, tree.resolve(path), tree=tree, mounts=mounts)


def _read(found: Contents, path: str, file: Path, *, named: bool) -> None:
    with file.open("rb", buffering=0) as opened:
        header = opened.read(64)
    if code_objects.is_code_file(header):
        found.code_files.append(path)
    elif header.startswith(static_archives.MAGIC) and path.endswith(".a"):
        found.archives.append(path)
    elif header.startswith(sections.MAGIC) and (len(header) < 20 or header[18] == sections.X86_64):
        _read_binary(found, path, ElfImage(mapping(file)))
    elif header.startswith(sections.MAGIC):
        if is_rocm_library(path):
            found.unjudged.append(f"{path} is not for x86-64.")
    elif path.endswith(".hsaco") or (named and not _LINKER_SCRIPT.match(header)):
        wrong = POINTER if header.startswith(_POINTERS) else "is not an ELF file"
        raise DamagedFileError(wrong if header else "is empty")


def _read_binary(found: Contents, path: str, image: ElfImage) -> None:
    if not image.sections and _mentions_hip_in(image.data):
        found.unjudged.append(f"{path} has no section headers, so its device code was not read.")
    elif image.is_loadable:
        found.binaries[path] = image.needed()
        if {".hip_fatbin", kpack.SECTION} & image.sections.keys() or code_objects.in_image(image):
            found.with_code.append(path)


def _mentions_hip(file: Path) -> bool:
    return file.stat().st_size > 0 and _mentions_hip_in(mapping(file))


def _mentions_hip_in(data: Any) -> bool:
    return bool(data.find(b"libamdhip64", 0, 16 << 20) >= 0)
