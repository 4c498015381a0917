"""Showing the user's folder to a program, so that what it writes there is thrown away."""

import os
import posixpath
import shutil
from collections import deque
from contextlib import suppress
from pathlib import Path

from rocsmith.errors import MachineError
from rocsmith.subjects.sandbox import Sandbox

WORKING_FOLDER = "/tmp/work"
_MOST_ENTRIES, _MOST_BYTES = 20_000, 256 << 20


def shown(sandbox: Sandbox, folder: Path, scratch: Path, at: str = WORKING_FOLDER) -> Sandbox:
    """Show `folder` at a path in the sandbox. `scratch` is an empty folder for one run.

    An overlay needs bubblewrap 0.11, Linux 5.11 and a folder with no mount inside it. Without
    those, the folder is copied.
    """
    overlaid = sandbox.overlaying(folder, at)
    with suppress(MachineError):
        # A subject may have no command at all. An error from execvp shows that the mounts worked.
        if "execvp" in overlaid.run(["/nonexistent"]).output:
            return overlaid
    return mirrored(sandbox, folder, scratch, at)


def mirrored(sandbox: Sandbox, folder: Path, scratch: Path, at: str = WORKING_FOLDER) -> Sandbox:
    """Copy the folder from the top down. Past a limit, entries are links to a read-only view."""
    original = f"/tmp/.{posixpath.basename(at)}"
    waiting, entries, room = deque([""]), 0, _MOST_BYTES
    while waiting:
        relative = waiting.popleft()
        with suppress(PermissionError):
            for entry in sorted(os.scandir(folder / relative), key=lambda entry: entry.name):
                path, entries = f"{relative}{entry.name}", entries + 1
                fits = entries < _MOST_ENTRIES and os.access(entry, os.R_OK)
                if entry.is_symlink():
                    (scratch / path).symlink_to(Path(entry).readlink())
                elif entry.is_dir() and fits and not scratch.is_relative_to(entry):
                    (scratch / path).mkdir()
                    waiting.append(f"{path}/")
                elif entry.is_file() and fits and entry.stat().st_size <= room:
                    room -= entry.stat().st_size
                    shutil.copy2(entry, scratch / path)
                else:
                    (scratch / path).symlink_to(f"{original}/{path}")
    return sandbox.bind(folder, original).bind(scratch, at, writable=True)
