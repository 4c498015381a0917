"""Which binaries an audit examines, and the processes in which each of them is loaded."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from rocsmith.formats.tree import below
from rocsmith.subjects.contents import LAYOUTS, is_rocm_library
from rocsmith.subjects.loader import Loaded
from rocsmith.subjects.subject import Subject

_PYTHON_PACKAGE = re.compile(r".*/(?:site|dist)-packages/[^/]+")
Closure = Mapping[str, Loaded | None]


@dataclass(frozen=True)
class Examined:
    libraries: tuple[Loaded, ...]
    """The subject's binaries that have to do with ROCm, and its base's that it needs."""
    closures: tuple[Closure, ...]
    """Each binary is judged in the largest closure that has it, with that one's RPATH."""


def examined(subject: Subject) -> Examined:
    own = _own_binaries(subject)
    starts = [*own, *_served_libraries(subject, has_own=bool(own))]
    closures: list[Closure] = []
    by_file: dict[str, Loaded] = {}
    for closure in sorted(map(subject.loader.closure, starts), key=len, reverse=True):
        members = {subject.tree.resolve(each.path): each for each in closure.values() if each}
        if next(iter(members)) not in by_file:
            closures.append(closure)
            by_file = members | by_file
    chosen = (each for path, each in by_file.items() if path in own or is_rocm_library(path))
    return Examined(tuple(sorted(chosen, key=lambda e: (e.name.lower(), e.path))), tuple(closures))


def python_package(path: str) -> str | None:
    found = _PYTHON_PACKAGE.match(path)
    return found[0] if found else None


def _own_binaries(subject: Subject) -> dict[str, None]:
    """Return those with device code, those that need ROCm, and the rest of their package."""
    contents = subject.contents
    users = {*contents.with_code, *filter(is_rocm_library, contents.binaries)}
    users |= {
        path for path, needed in contents.binaries.items() if any(map(is_rocm_library, needed))
    }
    if subject.layers and (users or contents.code_files):
        return dict.fromkeys(contents.binaries)
    packages = set(filter(None, map(python_package, (*users, *contents.code_files))))
    users |= {path for path in contents.binaries if python_package(path) in packages}
    new = users
    while new:
        names = {subject.loader.open(path).name for path in new}
        new = {p for p, needed in contents.binaries.items() if names.intersection(needed)} - users
        users = users | new
    return dict.fromkeys(sorted(users))


def _served_libraries(subject: Subject, *, has_own: bool) -> Iterator[str]:
    """Yield the base's libraries for which the subject has data files or a dependency."""
    paths = [f"{at}/{path}" for layer, at in subject.layers for path in below(layer, folders=False)]
    paths = [path for path in paths if "/share/doc/" not in path and not python_package(path)]
    for name, pattern in LAYOUTS["data_files"].items() if subject.layers else ():
        # A package with binaries of its own has headers for its own users.
        own = re.compile(pattern.partition("|")[0] if has_own else pattern)
        if any(own.search(p) and not (has_own and "/include/" in p) for p in paths):
            yield from filter(None, [subject.library(name)])
    for name in (*LAYOUTS["data_files"], "libamdhip64") if subject.layers else ():
        if library := subject.library(name):
            needed = subject.loader.closure(library)
            damaged = {posixpath.basename(path) for path in subject.contents.damaged}
            if any(
                subject.is_own(each.path) if each else n in damaged for n, each in needed.items()
            ):
                yield library
