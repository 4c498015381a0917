"""Making staged binaries find their libraries from wherever the prefix is."""

import os
import posixpath
from pathlib import Path

from rocsmith.build.companions import patch
from rocsmith.formats import elf
from rocsmith.formats.tree import below, is_regular, walk
from rocsmith.spec.fields import LIBRARIES
from rocsmith.subjects.sandbox import Sandbox


def relocate(tools: Sandbox, part: Path, target: str | None, *, own: Path) -> None:
    """Have every binary find the stack's libraries, and a target's own, by $ORIGIN.

    `own` is the recipe's common part. A project may install its libraries into any folder of it.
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
            origin = ":".join("$ORIGIN" if step == "." else f"$ORIGIN/{step}" for step in steps)
            # RPATH, unlike RUNPATH, wins over another ROCm on LD_LIBRARY_PATH.
            patch(tools, path, "--force-rpath", "--set-rpath", origin)
