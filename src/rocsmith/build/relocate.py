"""Making staged binaries find their libraries from wherever the prefix is."""

import os
from pathlib import Path

from rocsmith.build.companions import patch
from rocsmith.formats import elf
from rocsmith.formats.tree import is_regular, walk
from rocsmith.spec.fields import LIBRARIES
from rocsmith.subjects.sandbox import Sandbox


def relocate(tools: Sandbox, part: Path, target: str | None) -> None:
    """Have every binary find the stack's libraries, and a target's own, by $ORIGIN."""
    folders = [part / LIBRARIES / target, part / LIBRARIES] if target else [part / LIBRARIES]
    for path in list(walk(part)):
        if is_regular(path) and elf.is_host_binary(path) and elf.dynamic(path).needed:
            steps = (os.path.relpath(folder, path.parent) for folder in folders)
            origin = ":".join("$ORIGIN" if step == "." else f"$ORIGIN/{step}" for step in steps)
            # RPATH, unlike RUNPATH, wins over another ROCm on LD_LIBRARY_PATH.
            patch(tools, path, "--force-rpath", "--set-rpath", origin)
