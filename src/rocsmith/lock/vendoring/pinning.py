"""Pinning what recipes' projects declare, and what those dependencies declare in turn.

A declaration that cannot be pinned gets a note and no pin, as the build may never reach it. For
the same reason a new declaration does not make a lock out of date. A build that needs one stops.
"""

import posixpath
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from rocsmith import progress
from rocsmith.errors import RocsmithError, UsageError
from rocsmith.formats.archives import unpack_source
from rocsmith.formats.tree import below
from rocsmith.hashing import sha256
from rocsmith.lock.components import dependencies_of
from rocsmith.lock.model import Lock
from rocsmith.lock.pinned_sources import Upstream
from rocsmith.lock.store import Store
from rocsmith.lock.unpacking import top_of, unpack_dependency, unwrapped
from rocsmith.lock.vendoring import fetch_content, wraps
from rocsmith.lock.vendoring.declarations import SOURCES, Declaration, Unreadable, Variables
from rocsmith.lock.vendoring.downloads import (
    WrongHashError,
    download,
    is_on_this_machine,
    local_path,
)
from rocsmith.spec.project import Project
from rocsmith.spec.recipe import Recipe
from rocsmith.spec.script import project_folder
from rocsmith.spec.source import VENDORED, Archive
from rocsmith.spec.stack_spec import StackSpec

_Files = Mapping[str, Path]
_Found = Declaration | Unreadable
_Waiting = tuple[_Found, str | None, bool]
"""A declaration, the dependency that has it, and whether that comes from this machine."""


def pin_dependencies(
    project: Project,
    spec: StackSpec,
    sources: Mapping[str, Upstream],
    kept: Lock | None,
    store: Store,
) -> dict[str, Upstream]:
    """Return the pins of every recipe's dependencies. `sources` are the recipes' own pins."""
    pinned: dict[str, Upstream] = {}
    for name, recipe in sorted(spec.recipes.items()):
        if not (recipe.build and recipe.build.system):
            continue
        with ExitStack() as cleanup:
            earlier = dependencies_of(kept, name) if kept else {}
            pinner = _Pinner(project, spec, recipe, sources, earlier, store, cleanup)
            pinner.pin_all(reads_sources=pinner.may_read_sources(kept))
        pinned |= {f"{name}/{label}": pin for label, pin in sorted(pinner.pins.items())}
    return pinned


def dependency_drift(spec: StackSpec, lock: Lock) -> Iterator[str]:
    """Describe the pins whose declarations have changed or gone. Nothing is downloaded."""
    owners = {posixpath.dirname(key) for key, pin in lock.upstreams.items() if pin.vendored}
    for name in sorted(owners):
        recipe, found = spec.recipes.get(name), list[_Found]()
        if recipe and recipe.build and recipe.build.system:
            if not _is_in_the_tree(spec, recipe):
                continue  # Its declarations change only with a source that the lock pins.
            found = _declared(recipe, _tree_files(spec, recipe))
        labels = {declared.label for declared in found if isinstance(declared, Declaration)}
        for label, pin in dependencies_of(lock, name).items():
            if pin.vendored and not pin.vendored.declared_by and label not in labels:
                was = f"{pin.url} at {pin.tag or pin.commit}" if pin.commit else pin.url
                yield f"dependency {name}/{pin.vendored.name} is no longer declared as {was}"


def _folder(recipe: Recipe) -> str:
    return posixpath.normpath(project_folder(recipe))


def _is_in_the_tree(spec: StackSpec, recipe: Recipe) -> bool:
    """Whether a recipe's project is its working tree, with no pinned file that might declare."""
    is_unpacked = _folder(recipe).partition("/")[0] in recipe.source.folders
    scripts = (".cmake", "CMakeLists.txt", ".wrap")
    has_pinned = any(file.endswith(scripts) for file in recipe.source.files)
    return recipe.name in spec.trees and not (is_unpacked or has_pinned)


def _tree_files(spec: StackSpec, recipe: Recipe) -> dict[str, Path]:
    tree = spec.trees.get(recipe.name)
    return {path: tree.top / path for path in tree.files} if tree else {}


def _options(recipe: Recipe) -> Variables:
    """Return the CMake variables that a recipe sets."""
    assert recipe.build
    assert recipe.build.system
    options = {
        name.removeprefix("cmake.define.").partition(":")[0]: (value,)
        for name, value in recipe.build.system.options.items()
    }
    return options | {f"ENV{{{key}}}": (text,) for key, text in recipe.build.environment.items()}


def _meson_cache(recipe: Recipe) -> str:
    return posixpath.normpath(f"{_folder(recipe)}/subprojects/packagecache")


def _declared(recipe: Recipe, files: _Files) -> list[_Found]:
    """Return what a recipe and its own project declare."""
    assert recipe.build
    folder, options = _folder(recipe), _options(recipe)
    found: list[_Found] = [
        fetch_content.of_fetched(asked, variables=options) for asked in recipe.source.fetched
    ]
    if not recipe.build.meson:
        found += fetch_content.declarations(files, folder, options)
    if not recipe.build.cmake:
        found += wraps.declarations(files, folder, _meson_cache(recipe))
    return found


@dataclass(frozen=True)
class _Pinner:
    """Pins the dependencies of one recipe."""

    project: Project
    spec: StackSpec
    recipe: Recipe
    sources: Mapping[str, Upstream]
    earlier: Mapping[str, Upstream]
    store: Store
    cleanup: ExitStack
    pins: dict[str, Upstream] = field(default_factory=dict)
    """By label."""

    def may_read_sources(self, kept: Lock | None) -> bool:
        """Whether to look for declarations. A lock from before they were pinned stays as it is."""
        name, source = self.recipe.name, self.recipe.source
        if not kept or self.earlier or source.tree or name in self.spec.release.apps:
            return True
        keys = (f"{name}/{upstream.name}" for upstream in source.upstreams)
        if any(kept.upstreams.get(key) != self.sources.get(key) for key in keys):
            return True
        files = self._project_files(source.project_files)
        return any(kept.files.get(path) != sha256(file) for path, file in files.items())

    def pin_all(self, *, reads_sources: bool) -> None:
        files, parent = dict[str, Path](), self._unpacked_source()
        try:
            files = self._own_files() if reads_sources else {}
        except RocsmithError as error:
            progress.note(f"Cannot look for what {self.recipe.name} declares: {error.message}")
            self.pins.update(self.earlier)
        is_local = parent is None or is_on_this_machine(parent.url)
        found = _declared(self.recipe, files)
        written = len(self.recipe.source.fetched)
        waiting: list[_Waiting] = [
            (declared, None, is_local or index < written) for index, declared in enumerate(found)
        ]
        self._pin_in_turn(waiting, files)

    def _pin_in_turn(self, waiting: list[_Waiting], files: _Files) -> None:
        seen, options = set(), _options(self.recipe)
        failures: dict[tuple[str, str], None] = {}
        for found, declarer, is_local in waiting:
            name = found.name if isinstance(found, Unreadable) else found.asked.name
            if f"FETCHCONTENT_SOURCE_DIR_{name.upper()}" in options:
                continue
            if isinstance(found, Unreadable):
                if name.lower() not in {asked.name.lower() for asked in self.recipe.source.fetched}:
                    failures[name, found.why] = None
            elif self._place(found) not in seen and not _is_among(found, files, declarer):
                seen.add(self._place(found))
                try:
                    waiting += self._pin(found, declarer, is_local=is_local)
                except WrongHashError:
                    raise
                except RocsmithError as error:
                    failures[name, error.message] = None
        for name, why in failures:
            progress.note(
                f"{self.recipe.name} declares {name}, which is not pinned, so a build that needs "
                f"it will stop: {why}"
            )

    @staticmethod
    def _place(declaration: Declaration) -> tuple[str, str | None]:
        return declaration.vendored.folder, declaration.vendored.file

    def _pin(
        self, declaration: Declaration, declarer: str | None, *, is_local: bool
    ) -> list[_Waiting]:
        """Pin a declaration, and return those of the dependency."""
        vendored = declaration.vendored.model_copy(update={"declared_by": declarer})
        pin = self.earlier.get(declaration.label) or self._download(declaration, is_local=is_local)
        pin = pin.model_copy(update={"vendored": vendored})
        try:
            unpack_dependency(folder := self._scratch(), self.store, pin)
        except RocsmithError:
            if declaration.label not in self.earlier:
                raise
            # A pin is not lost because its address cannot be reached today.
            self._keep(declaration.label, pin)
            return []
        self.pins[declaration.label] = pin
        files, found = _files_in(top_of(folder, pin)), list[_Found]()
        if vendored.folder.startswith(f"{VENDORED}/"):
            found += fetch_content.declarations(files, declaration.subfolder, declaration.variables)
        else:
            found += wraps.declarations(files, ".", _meson_cache(self.recipe))
        return [(inner, vendored.name, is_on_this_machine(pin.url)) for inner in found]

    def _keep(self, label: str, pin: Upstream) -> None:
        """Keep an earlier pin, with those of what it declares."""
        assert pin.vendored
        self.pins[label] = pin
        for other, inner in self.earlier.items():
            is_its = inner.vendored and inner.vendored.declared_by == pin.vendored.name
            if is_its and other not in self.pins:
                self._keep(other, inner)

    def _download(self, declaration: Declaration, *, is_local: bool) -> Upstream:
        errors = []
        for url in (declaration.asked.url, *declaration.mirrors):
            try:
                if local_path(url) is not None and not is_local:
                    raise UsageError(f"A download may not take {url} from this machine.")
                return download(declaration, self._on_this_machine(url), self.store)
            except RocsmithError as error:
                errors.append(error)
        raise next((error for error in errors if isinstance(error, WrongHashError)), errors[0])

    def _on_this_machine(self, url: str) -> str:
        """Turn a path that starts in the build's sources into one that starts in the project."""
        path, tree = local_path(url), self.spec.trees.get(self.recipe.name)
        if tree and path and path.startswith(f"{SOURCES}/"):
            return str((tree.top / path.removeprefix(f"{SOURCES}/")).resolve())
        return url

    def _unpacked_source(self) -> Upstream | None:
        return self.sources.get(f"{self.recipe.name}/{_folder(self.recipe).partition('/')[0]}")

    def _own_files(self) -> dict[str, Path]:
        """Return the recipe's files, with those of the archive or commit that has its project."""
        source, top = self.recipe.source, _folder(self.recipe).partition("/")[0]
        files = _tree_files(self.spec, self.recipe) | self._project_files(source.files)
        named = (own for own in source.upstreams if isinstance(own, Archive) and own.name == top)
        archives = list(self._project_files(own.file for own in named if own.file).values())
        if pinned := self._unpacked_source():
            archives.append(self.store.upstream(pinned))
        for archive in archives:
            unpack_source(archive, folder := self._scratch())
            files |= {f"{top}/{path}": file for path, file in _files_in(unwrapped(folder)).items()}
        return files

    def _project_files(self, paths: Iterable[str]) -> dict[str, Path]:
        return {path: self.project.path(path) for path in paths}

    def _scratch(self) -> Path:
        return Path(self.cleanup.enter_context(tempfile.TemporaryDirectory()))


def _files_in(top: Path) -> dict[str, Path]:
    """Return an unpacked source's files, without links that lead out of it."""
    inside = top.resolve()
    return {
        path: top / path for path in below(top) if (top / path).resolve().is_relative_to(inside)
    }


def _is_among(declaration: Declaration, files: _Files, declarer: str | None) -> bool:
    """Whether an address is an archive or a folder that the sources have already."""
    path = posixpath.normpath(local_path(declaration.asked.url) or ".")
    if declaration.asked.tag or not path.startswith(f"{SOURCES}/"):
        return False
    inside = path.removeprefix(f"{SOURCES}/")
    return bool(declarer) or any(f"{file}/".startswith(f"{inside}/") for file in files)
