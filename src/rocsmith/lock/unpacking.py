"""Unpacking a pinned source."""

import shutil
from pathlib import Path

from rocsmith.formats.archives import unpack_source
from rocsmith.formats.tree import is_folder
from rocsmith.lock.pinned_sources import Upstream
from rocsmith.lock.store import Store


def unpack_dependency(folder: Path, store: Store, pinned: Upstream) -> None:
    assert pinned.vendored
    if pinned.vendored.file:
        shutil.copyfile(store.upstream(pinned), copy := folder / pinned.vendored.file)
        copy.chmod(0o644)
    else:
        unpack_source(store.upstream(pinned), folder)


def top_of(folder: Path, pinned: Upstream) -> Path:
    """Return where the files of a dependency start, in the folder that it was unpacked into."""
    return folder if pinned.vendored and pinned.vendored.keeps_top else unwrapped(folder)


def unwrapped(folder: Path) -> Path:
    """Skip the single top folder that most archives have."""
    entries = list(folder.iterdir())
    return entries[0] if len(entries) == 1 and is_folder(entries[0]) else folder
