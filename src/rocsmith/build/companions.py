"""Compiling the small libraries that staged binaries load, and editing those binaries."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from rocsmith.subjects.sandbox import Sandbox

WORK = "/scratch"
"""Where the sandbox shows a step's scratch folder."""


def compile_companion(tools: Sandbox, work: Path, arguments: Sequence[str], library: Path) -> None:
    """Compile C in the folder `work` into a library, whose name is its soname."""
    command = [
        *("gcc", "-O2", "-Wall", "-Werror", "-fPIC", "-shared", "-s", *arguments),
        *(f"-Wl,-soname,{library.name}", "-Wl,-z,nodelete,-z,now", "-o", library.name),
    ]
    tools.bind(work, WORK, writable=True).run(command, cwd=WORK).check(f"Compiling {library.name}")
    shutil.move(work / library.name, library)


def patch(tools: Sandbox, path: Path, *arguments: str, work: Path | None = None) -> None:
    """Edit a binary with patchelf. It writes a new file, as the old one is shared with the cache.

    Make one change in a call: patchelf 0.18 does not combine all of them soundly.
    """
    sandbox = tools.bind(path.parent, "/files", writable=True)
    patched = path.with_name(f"{path.name}.patched")
    (sandbox.bind(work, WORK) if work else sandbox).run(
        ["patchelf", *arguments, "--output", f"./{patched.name}", f"./{path.name}"], cwd="/files"
    ).check(f"Patching {path.name}")
    shutil.copymode(path, patched)
    patched.replace(path)
