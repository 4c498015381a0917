"""Which binaries an audit examines, and the processes in which each of them is loaded."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from rocsmith.formats.tree import below
from rocsmith.libraries.registry import LIBRARIES
from rocsmith.subjects.contents import is_rocm_library
from rocsmith.subjects.loader import Loaded
from rocsmith.subjects.subject import Subject

_PYTHON_PACKAGE = re.compile(r".*/(?:site|dist)-packages/[^/]+")
Closure = Mapping[str, Loaded | None]


@dataclass(frozen=True)
class Examined:
    libraries: tuple[Loaded, ...]
    """The subject's binaries that have to do with ROCm, and the base's that they use."""
    closures: tuple[Closure, ...]
    """Each binary is judged in the largest closure that has it, with that one's RPATH."""


def examined(subject: Subject) -> Examined:
    own = _own_binaries(subject)
    starts = [*own, *_served_libraries(subject, has_own=bool(own))]
    closures: list[Closure] = []
    by_file: dict[str, Loaded] = {}
    for closure in sorted(map(subject.loader.closure, starts), key=len, reverse=True):
        members = {
            subject.tree.resolve(member.path): member for member in closure.values() if member
        }
        if next(iter(members)) not in by_file:
            closures.append(closure)
            by_file = members | by_file
    chosen = (member for path, member in by_file.items() if path in own or is_rocm_library(path))
    return Examined(tuple(sorted(chosen, key=lambda e: (e.name.lower(), e.path))), tuple(closures))


def python_package(path: str) -> str | None:
    found = _PYTHON_PACKAGE.match(path)
    return found[0] if found else None


def _own_binaries(subject: Subject) -> dict[str, None]:
    """Return the binaries that have device code or need ROCm, and the rest of their packages."""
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
    if not subject.layers:
        return
    paths = [f"{at}/{path}" for layer, at in subject.layers for path in below(layer, folders=False)]
    paths = [path for path in paths if "/share/doc/" not in path and not python_package(path)]
    if has_own:
        # The headers of a package with binaries are for its own users, and not for a compiler.
        paths = [path for path in paths if "/include/" not in path]
    for library in LIBRARIES:
        patterns = [library.data_files]
        if library.borrowed_files and not has_own:
            patterns.append(library.borrowed_files)
        if any(map(re.compile("|".join(patterns)).search, paths)):
            yield from filter(None, [library.find(subject)])
    for stem in (*(library.stem for library in LIBRARIES), "libamdhip64"):
        if found := subject.library(stem):
            needed = subject.loader.closure(found)
            damaged = {posixpath.basename(path) for path in subject.contents.damaged}
            if any(
                subject.is_own(member.path) if member else n in damaged
                for n, member in needed.items()
            ):
                yield found
