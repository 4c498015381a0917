"""Finding a CMake project's FetchContent declarations, without running CMake.

Every branch of a condition is followed. What this misses or misreads is caught by the build,
which takes a copy only for the very address and version that CMake asks for.
"""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from pydantic import ValidationError

from rocsmith.formats.cmake import UNKNOWN, items
from rocsmith.formats.text import decoded
from rocsmith.lock.pinned_sources import Vendored
from rocsmith.lock.vendoring import cmake_values
from rocsmith.lock.vendoring.cmake_blocks import Statement, parse
from rocsmith.lock.vendoring.cmake_values import by_keyword, distinct
from rocsmith.lock.vendoring.declarations import SOURCES, Declaration, Unreadable, Variables
from rocsmith.spec.source import VENDORED, Fetched

_LISTS = "CMakeLists.txt"
_DECLARES = re.compile(r"fetchcontent_(declare|populate)", re.IGNORECASE)
_KEYWORD = re.compile(
    r"(URL|GIT|SVN|HG|CVS|DOWNLOAD|UPDATE|PATCH|TLS|HTTP|NETRC|LOG|SOURCE|CMAKE|USES|BUILD|INSTALL"
    r"|TIMEOUT|INACTIVITY|LIST|OVERRIDE|FIND|EXCLUDE|SYSTEM|QUIET|BINARY|SUBBUILD|CONFIGURE|TEST)"
    r"(_[A-Z0-9_]+)?"
)
_TRUE = frozenset({"1", "ON", "YES", "TRUE", "Y"})
_MOST_DEPTH = 60
_MOST_STEPS = 200_000

_Scope = dict[str, tuple[str, ...]]


def declarations(
    files: Mapping[str, Path], folder: str, inherited: Variables
) -> list[Declaration | Unreadable]:
    """Return what the project in `folder` declares. `files` has the sources by their paths."""
    reader = _Reader(files)
    if not any(_DECLARES.search(reader.text(path)) for path in reader.scripts):
        return []
    top = posixpath.normpath(f"{SOURCES}/{folder}")
    scope = {"CMAKE_SOURCE_DIR": (top,), **inherited}
    reader.enter(top, scope)
    reader.read_the_rest(scope)
    return [found for details in reader.found.values() if (found := _declared(*details, scope))]


class _Reader:
    """Follows a project's commands, and gathers the arguments of its declarations."""

    def __init__(self, files: Mapping[str, Path]) -> None:
        self._files = {f"{SOURCES}/{path}": file for path, file in files.items()}
        self.scripts = [path for path in self._files if path.endswith((f"/{_LISTS}", ".cmake"))]
        self.found: dict[tuple[str, ...], tuple[Sequence[str], Variables]] = {}
        self._routines: dict[str, Statement] = {}
        self._cache: _Scope = {}
        self._for_parent: list[_Scope] = [{}]
        self._read: set[str] = set()
        self._running: list[str] = []
        self._has_lost_a_folder = False
        self._steps = self._depth = 0

    def text(self, path: str) -> str:
        file = self._files.get(path)
        return decoded(file.read_bytes()) if file and file.is_file() else ""

    def enter(self, folder: str, scope: _Scope) -> None:
        scope["CMAKE_CURRENT_SOURCE_DIR"] = (folder,)
        # A Python back end may be told of a project that is not at the top.
        self._has_lost_a_folder |= not self._read and f"{folder}/{_LISTS}" not in self._files
        self._include(f"{folder}/{_LISTS}", scope)

    def read_the_rest(self, scope: _Scope) -> None:
        """Read the files with a declaration that no command was seen to lead to."""
        for path in self.scripts:
            if path not in self._read and _DECLARES.search(self.text(path)):
                self._steps = 0
                if path.endswith(".cmake"):
                    self._include(path, dict(scope))
                elif self._has_lost_a_folder:
                    self.enter(posixpath.dirname(path), dict(scope))

    def _include(self, path: str, scope: _Scope) -> None:
        if path in self._running:
            return
        self._read.add(path)
        outer = scope.get("CMAKE_CURRENT_LIST_DIR", ())
        scope["CMAKE_CURRENT_LIST_DIR"] = (posixpath.dirname(path),)
        self._running.append(path)
        self._run(parse(self.text(path)), scope)
        self._running.pop()
        scope["CMAKE_CURRENT_LIST_DIR"] = outer or scope["CMAKE_CURRENT_LIST_DIR"]

    def _run(self, commands: Sequence[Statement], scope: _Scope) -> None:
        self._depth += 1
        for command in commands:
            self._steps += 1
            if self._steps > _MOST_STEPS or self._depth > _MOST_DEPTH:
                break
            if command.name in {"if", "while"}:
                branches = [dict(scope) for _ in command.bodies]
                for body, branch in zip(command.bodies, branches, strict=True):
                    self._run(body, branch)
                scope.update(cmake_values.merged(branches))
            elif command.name in {"function", "macro"} and command.arguments:
                self._routines[command.arguments[0].text.lower()] = command
            else:
                self._run_each_way(command, scope)
        self._depth -= 1

    def _run_each_way(self, command: Statement, scope: _Scope) -> None:
        ways = cmake_values.expansions(command.arguments, scope)
        if len(ways) == 1:
            self._command(command, ways[0], scope)
            return
        branches = [dict(scope) for _ in ways]
        for words, branch in zip(ways, branches, strict=True):
            self._command(command, words, branch)
        scope.update(cmake_values.merged(branches))

    def _command(self, command: Statement, words: list[str], scope: _Scope) -> None:
        match [command.name, *words]:
            case ["fetchcontent_declare" | "fetchcontent_populate", _, _, *_]:
                self.found.setdefault(tuple(words), (words, dict(scope)))
            case ["set", name, *values] | ["unset", name, *values]:
                self._set(name, values, scope)
            case ["include", name, *_]:
                self._include(self._module(name, scope), scope)
            case ["add_subdirectory", name, *_]:
                self._has_lost_a_folder |= UNKNOWN in name
                self._for_parent.append({})
                self.enter(_absolute(name, scope), dict(scope))
                self._leave(scope)
            case ["foreach", name, *values]:
                for value in _loop_values(values, scope):
                    scope[name] = (value,)
                    self._run(command.bodies[0], scope)
            case ["file", "READ" | "STRINGS", path, name, *_]:
                text = self.text(_absolute(path, scope)) or UNKNOWN
                scope[name] = (text if words[0] == "READ" else ";".join(text.splitlines()),)
            case [name, *_] if name in self._routines and name not in self._running:
                self._call(name, words, scope)
            case _:
                for name, value in cmake_values.assignments(command.name, words, scope).items():
                    scope[name] = (value,)

    def _set(self, name: str, values: list[str], scope: _Scope) -> None:
        if "CACHE" in values:
            value = ";".join(values[: values.index("CACHE")])
            if name not in scope or "FORCE" in values or "INTERNAL" in values:
                self._cache[name] = scope[name] = (value,)
        elif values[-1:] == ["PARENT_SCOPE"]:
            outer = self._for_parent[-1]
            outer[name] = distinct((*outer.get(name, ()), ";".join(values[:-1])))
        else:
            scope[name] = (";".join(values),)

    def _call(self, name: str, words: Sequence[str], scope: _Scope) -> None:
        routine = self._routines[name]
        names = [argument.text for argument in routine.arguments[1:]]
        given = dict(zip(names, words, strict=False))
        given |= {f"ARGV{index}": word for index, word in enumerate(words)}
        given |= {"ARGV": ";".join(words), "ARGN": ";".join(words[len(names) :])}
        inner = scope | {key: (value,) for key, value in given.items()}
        self._running.append(name)
        if routine.name == "macro":
            self._run(routine.bodies[0], inner)
            scope.update({key: values for key, values in inner.items() if key not in given})
        else:
            self._for_parent.append({})
            self._run(routine.bodies[0], inner)
            self._leave(scope)
        self._running.pop()

    def _leave(self, outer: _Scope) -> None:
        """Give a scope what a function or a folder has set for it."""
        outer.update(self._cache | outer | self._for_parent.pop())

    def _module(self, name: str, scope: _Scope) -> str:
        folders = (path for paths in scope.get("CMAKE_MODULE_PATH", ()) for path in items(paths))
        modules = (_absolute(f"{folder}/{name}.cmake", scope) for folder in folders)
        return next((path for path in modules if path in self._files), _absolute(name, scope))


def _absolute(path: str, scope: Variables) -> str:
    return posixpath.normpath(posixpath.join(scope["CMAKE_CURRENT_SOURCE_DIR"][0], path))


def _loop_values(words: Sequence[str], scope: Variables) -> Iterator[str]:
    if words[:1] != ["IN"]:
        yield from [UNKNOWN] if words[:1] == ["RANGE"] else words
        return
    groups = by_keyword(words[1:], re.compile("LISTS|ITEMS|ZIP_LISTS"))
    lists = (value for name in groups.get("LISTS", ()) for value in scope.get(name, (UNKNOWN,)))
    yield from dict.fromkeys(item for value in lists for item in items(value))
    yield from groups.get("ITEMS", ())


def _declared(
    words: Sequence[str], scope: Variables, at_the_end: Variables
) -> Declaration | Unreadable | None:
    """Return what a declaration would download, if anything."""
    name, groups = words[0], by_keyword(words[1:], _KEYWORD)
    first = {keyword: values[0] for keyword, values in groups.items() if values}
    if "GIT_REPOSITORY" in first:
        asked = {"url": first["GIT_REPOSITORY"], "tag": first.get("GIT_TAG") or "master"}
    elif "URL" in first:
        asked = {"url": first["URL"]}
        if hashed := f"MD5={first['URL_MD5']}" if "URL_MD5" in first else first.get("URL_HASH"):
            asked["hash"] = hashed
        if first.get("DOWNLOAD_NO_EXTRACT", "").upper() in _TRUE:
            usual = posixpath.basename(re.sub(r"[?#].*", "", first["URL"]))
            asked["file"] = first.get("DOWNLOAD_NAME", usual)
    else:
        return None
    if UNKNOWN in name:
        return None
    if any(UNKNOWN in value for value in asked.values()):
        return Unreadable(name, "only running CMake would tell its address or its version.")
    try:
        fetched = Fetched(name=name, **asked)
    except ValidationError as error:
        return Unreadable.of(name, error)
    return of_fetched(
        fetched,
        mirrors=groups.get("URL", [])[1:],
        subfolder=first.get("SOURCE_SUBDIR", "."),
        variables=cmake_values.merged([scope, at_the_end]),
    )


def of_fetched(
    asked: Fetched, *, mirrors: Sequence[str] = (), subfolder: str = ".", variables: Variables
) -> Declaration:
    folder = f"{VENDORED}/{asked.label}"
    return Declaration(
        asked=asked,
        vendored=Vendored(name=asked.plain_name, folder=folder, file=asked.file),
        label=asked.label,
        mirrors=tuple(mirror for mirror in mirrors if UNKNOWN not in mirror),
        subfolder=subfolder,
        variables=variables,
    )
