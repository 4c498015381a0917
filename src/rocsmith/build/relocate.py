"""Making staged binaries find their libraries from wherever the prefix is."""

import os
import posixpath
from collections.abc import Mapping, Sequence
from pathlib import Path

from rocsmith.build.companions import patch
from rocsmith.formats import elf
from rocsmith.formats.tree import Tree, below, is_regular, walk
from rocsmith.lock.model import Package, Prefix
from rocsmith.spec.fields import LIBRARIES
from rocsmith.subjects.contents import LAYOUTS
from rocsmith.subjects.roots import Roots
from rocsmith.subjects.sandbox import Sandbox
from rocsmith.subjects.subject import library_folders


def outside_libraries(roots: Roots, root: Sequence[Package], required: Path) -> dict[str, str]:
    """Map each library of a vendor's prefix in a build's root to its real folder.

    The loader does not look in such a prefix. Libraries that `required` ships are left out.
    """
    if not any(package.archive or isinstance(package, Prefix) for package in root):
        return {}
    tree, found = roots.tree(root), dict[str, str]()
    prefixes = [package.into for package in root if isinstance(package, Prefix)]
    prefixes += (pattern for pattern in LAYOUTS["prefixes"] if pattern.startswith("/opt/"))
    for prefix in (path for pattern in prefixes for path in tree.glob(pattern)):
        for folder in _vendor_folders(tree, prefix):
            for name in tree.files(folder):
                # A link from another folder may be in a package that only builds have.
                real = posixpath.dirname(tree.resolve(f"{folder}/{name}"))
                found.setdefault(name, real if tree.exists(f"{real}/{name}") else folder)
    shipped = set(map(posixpath.basename, below(required)))
    return {name: folder for name, folder in found.items() if name not in shipped}


def _vendor_folders(tree: Tree, prefix: str) -> list[str]:
    """Return a prefix's library folders, and those of the prefixes in it, such as its LLVM's."""
    folders = (*library_folders(tree, prefix), *library_folders(tree, f"{prefix}/lib/*"))
    return [real for real in map(tree.resolve, folders) if not real.startswith("/usr/lib")]


def relocate(
    tools: Sandbox,
    part: Path,
    target: str | None,
    *,
    own: Path,
    outside: Mapping[str, str] | None = None,
) -> None:
    """Have every binary find the stack's libraries, and a target's own, by $ORIGIN.

    `own` is the recipe's common part. A project may install its libraries into any folder of it.
    `outside` is from `outside_libraries`. A binary that needs one of those also gets its folder.
    """
    usual = [f"{LIBRARIES}/{target}", LIBRARIES] if target else [LIBRARIES]
    shipped: dict[str, list[str]] = {}
    for library in sorted({*below(own, folders=False), *below(part, folders=False)}):
        folder, name = posixpath.split(library)
        shipped.setdefault(name, []).append(folder)
    for path in list(walk(part)):
        if is_regular(path) and elf.is_host_binary(path) and (needed := elf.dynamic(path).needed):
            places = (shipped.get(soname, usual) for soname in needed)
            others = [folders[0] for folders in places if not set(folders) & set(usual)]
            folders = dict.fromkeys([*usual, *others])
            steps = (os.path.relpath(part / folder, path.parent) for folder in folders)
            search = ["$ORIGIN" if step == "." else f"$ORIGIN/{step}" for step in steps]
            unshipped = (soname for soname in needed if soname not in shipped)
            search += dict.fromkeys(filter(None, map((outside or {}).get, unshipped)))
            # RPATH, unlike RUNPATH, wins over another ROCm on LD_LIBRARY_PATH.
            patch(tools, path, "--force-rpath", "--set-rpath", ":".join(search))
