"""Explaining a build that failed, and keeping its folder for `rocsmith shell`."""

import json
import re
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock

from rocsmith.build.directory import BuildDirectory
from rocsmith.engine.cache import ResultCache
from rocsmith.errors import BuildError, UsageError
from rocsmith.formats.tree import remove
from rocsmith.process import Finished

_FOLDER = "failed-build"
_ABOUT = "failure.json"
_LOG = "build.log"
_LACKING = re.compile(
    r": not found$|Could NOT find|Could not find a package|' file not found|cannot find -l"
    r"|\.h(pp)?: No such file|ERROR: (Dependency|Program) .* not found|No module named",
    re.MULTILINE,
)
_DOWNLOADS = re.compile(
    r"Could(n't| not) resolve (host|proxy)|could not find git for clone|Each download failed"
    r"|file DOWNLOAD cannot compute hash|Temporary failure in name resolution"
)
# Frames of FetchContent's own code would push CMake's error out of the log's end.
_INNER_FRAME = re.compile(r"(?m)^  \S*FetchContent\.cmake:\S+ \(\w+\)\n")
_NO_NETWORK = (
    "A build has no network. `rocsmith lock` pins what FetchContent and Meson's wraps declare. "
    'Add any other download to "source.archives" or "source.git", and point the build at it.'
)
_ADD_A_PACKAGE = (
    'If it lacks a tool or a library, name its Debian package in the recipe\'s "build.packages", '
    'or its recipe in "requires", and run `rocsmith lock`.'
)


@dataclass(frozen=True)
class FailedBuild:
    stack: str
    recipe: str
    target: str | None
    targets: list[str]
    """Those of a build that has several."""
    folder: Path


def explained(title: str, done: Finished) -> BuildError:
    """Return the error of a build that failed, with advice if its log shows something missing."""
    done = replace(done, output=_INNER_FRAME.sub("", done.output))
    advice = _ADD_A_PACKAGE if _LACKING.search(done.tail) else ""
    advice = _NO_NETWORK if _DOWNLOADS.search(done.tail) else advice
    return done.failure(f"The build of the recipe {title}", fix=advice)


def keep(cache: ResultCache, stack: str, directory: BuildDirectory, log: str) -> Path:
    """Move a build's folder into the place of the last failure. Return the path of its log."""
    about = {
        "stack": stack,
        "recipe": directory.compilation.recipe,
        "target": directory.target.name if directory.target else None,
        "targets": directory.compilation.variables.get("GFX_TARGETS", "").split(),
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
