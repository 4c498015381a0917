"""Keeping the folder of the last build that failed, for `rocsmith shell`."""

import json
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from rocsmith.build.directory import BuildDirectory
from rocsmith.engine.cache import ResultCache
from rocsmith.errors import UsageError
from rocsmith.formats.tree import remove

_FOLDER = "failed-build"
_ABOUT = "build.json"
_LOG = "build.log"


@dataclass(frozen=True)
class FailedBuild:
    stack: str
    recipe: str
    target: str | None
    folder: Path


def keep(cache: ResultCache, stack: str, directory: BuildDirectory, log: str) -> Path:
    """Move a build's folder into the place of the last failure. Return the path of its log."""
    about = {
        "stack": stack,
        "recipe": directory.compilation.recipe,
        "target": directory.target.name if directory.target else None,
    }
    (directory.folder / _ABOUT).write_text(json.dumps(about))
    (directory.folder / _LOG).write_text(log, encoding="utf-8")
    kept = cache.top / _FOLDER
    with FileLock(kept.with_name(f".{_FOLDER}.lock")):
        remove(kept)
        directory.folder.rename(kept)
    return kept / _LOG


def last(cache: ResultCache) -> FailedBuild:
    folder = cache.top / _FOLDER
    if not (folder / _ABOUT).exists():
        raise UsageError("No build has failed.", fix="Name a recipe to open a new sandbox for it.")
    return FailedBuild(**json.loads((folder / _ABOUT).read_text()), folder=folder)
