"""Digests of rocsmith's own code, for cache keys and for the records of a release."""

import functools
import re
from collections.abc import Iterable
from pathlib import Path

from rocsmith.hashing import digest, sha256
from rocsmith.knowledge import PACKAGE

_IMPORT = re.compile(r"^ *from (rocsmith[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
# In a wheel, this folder has the bundled project. A release records that in other ways.
_BUNDLED_PROJECT = "data"


@functools.cache
def code_digest(module: str) -> str:
    """Return a digest of a module, all of rocsmith that it imports, and their packages' data."""
    sources = set(map(_source, imported_by(module)))
    folders = {path.parent for path in sources} - {PACKAGE}
    return _digest(sources.union(*map(_data_files, folders)))


@functools.cache
def package_digest() -> str:
    """Return a digest of all of rocsmith. It is the same for a checkout and for its wheel."""
    return _digest(package_files())


def package_files() -> list[Path]:
    tops = [path for path in PACKAGE.iterdir() if path.name != _BUNDLED_PROJECT]
    paths = (path for top in tops for path in (top, *top.rglob("*")))
    return sorted(filter(_is_own, paths))


def _is_own(path: Path) -> bool:
    """Whether a path is a file of rocsmith, and not one that Python or an editor has left."""
    is_litter = path.parent.name == "__pycache__" or path.name[0] in ".#" or path.name[-1] == "~"
    return not is_litter and path.is_file()


def imported_by(module: str) -> set[str]:
    """Return a module and the modules of rocsmith that it imports, directly or not."""
    found, waiting = set(), [module]
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += _direct_imports(name)
    return found


@functools.cache
def _direct_imports(module: str) -> list[str]:
    # Parsing every module would take a third of a second. A test compares this with import-linter.
    found = []
    for parent, names in _IMPORT.findall(_source(module).read_text(encoding="utf-8")):
        for name in re.findall(r"(?:^|[(,])\s*(\w+)", names):
            child = f"{parent}.{name}"
            found.append(child if _candidates(child) else parent)
    return found


def _candidates(module: str) -> list[Path]:
    stem = PACKAGE.joinpath(*module.split(".")[1:])
    return list(filter(Path.is_file, (stem / "__init__.py", stem.with_suffix(".py"))))


@functools.cache
def _source(module: str) -> Path:
    if module.partition(".")[0] != "rocsmith" or not (found := _candidates(module)):
        raise LookupError(f"rocsmith has no module {module}.")
    return found[0]


@functools.cache
def _data_files(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*") if path.suffix != ".py" and _is_own(path)]


@functools.cache
def _hashed(path: Path) -> tuple[str, str]:
    return str(path.relative_to(PACKAGE)), sha256(path)


def _digest(paths: Iterable[Path]) -> str:
    return digest(dict(map(_hashed, paths)))
