"""A build folder that lasts between commands, so that an edit compiles only what it changes.

Only `rocsmith test` uses one. Nothing that is built in it enters the cache or a release.
"""

import fnmatch
import os
import posixpath
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock
from pydantic import BaseModel

from rocsmith.atomic import replacing
from rocsmith.build import requirements, sources
from rocsmith.build.directory import BuildConditions, BuildDirectory
from rocsmith.build.requirements import Requirement
from rocsmith.engine import eviction
from rocsmith.engine.cache import ResultCache
from rocsmith.engine.keys import fingerprint
from rocsmith.formats.tree import below, is_folder, is_regular, make_folders, remove
from rocsmith.hashing import digest
from rocsmith.process import Finished
from rocsmith.spec import script
from rocsmith.spec.build_systems import system_of
from rocsmith.spec.recipe import Recipe

COMPILER_CACHE = "comgr"
"""The folder for what tests compile at run time, as HIP does at each start."""
_STATE = "state.json"


class _State(BaseModel):
    setting: str
    """A digest of all that a build system would not notice a change in."""
    paths: list[str] = []
    """The sources. Any other file among them is one that the build wrote."""
    is_configured: bool = False
    built: str = ""
    """A digest of the sources that were last built with success, and of whether it installed."""


@contextmanager
def held(cache: ResultCache, *names: object) -> Iterator[Path]:
    """Yield the folder of the workspace with these names. Another command waits for it."""
    folder = cache.top / "workspaces" / digest(*names)
    make_folders(folder.parent)
    with FileLock(folder.with_name(f".{folder.name}.lock"), thread_local=False):
        make_folders(folder)
        try:
            yield folder
        finally:
            eviction.note_size(folder, folder)


@dataclass(frozen=True)
class Workspace:
    cache: ResultCache
    recipe: Recipe
    directory: BuildDirectory
    required: Sequence[Requirement]
    installs: bool

    def is_current(self) -> bool:
        return self._state().built == self._sources

    def build(self, conditions: BuildConditions) -> Finished:
        """Bring the sources up to date, and run what of the recipe's script that takes."""
        state, system = self._state(), system_of(self.recipe.build)
        if not (state.paths and system):
            self._start_again()
            state = _State(setting=self._setting)
        state.built, was_configured, state.is_configured = "", state.is_configured, False
        self._save(state)
        paths, changed = self._update_sources(state.paths)
        names = {posixpath.basename(path) for path in changed}
        is_set_up = was_configured and paths == state.paths
        if system and any(fnmatch.filter(names, pattern) for pattern in system.settings):
            is_set_up = False
        for pattern in system.leftovers if system and not is_set_up else ():
            for path in list((self.directory.folder / "build").glob(pattern)):
                remove(path)
        state.paths, state.is_configured = paths, is_set_up
        self._save(state)

        remove(self.directory.installed)
        make_folders(self.directory.installed)
        toolchain = self.directory.toolchain
        text = script.commands(
            self.recipe,
            configures=not is_set_up,
            installs=self.installs,
            search_paths=toolchain.search_paths if toolchain else None,
        )
        compilation = replace(self.directory.compilation, script=text)
        done = replace(self.directory, compilation=compilation).run(conditions)
        if done.status == 0:
            state.is_configured, state.built = True, self._sources
            self._save(state)
        return done

    @property
    def _setting(self) -> str:
        compilation = self.directory.compilation
        pinned = replace(compilation, sources=replace(compilation.sources, tree=None))
        toolchain = self.directory.toolchain
        return digest(pinned.key(self.directory.target, self.required), fingerprint(toolchain))

    @property
    def _sources(self) -> str:
        return digest(fingerprint(self.directory.compilation.sources), self.installs)

    def _state(self) -> _State:
        if (file := self.directory.folder / _STATE).exists():
            state = _State.model_validate_json(file.read_bytes())
            if state.setting == self._setting:
                return state
        return _State(setting=self._setting)

    def _save(self, state: _State) -> None:
        with replacing(self.directory.folder / _STATE) as partial:
            partial.write_text(state.model_dump_json(), encoding="utf-8")

    def _start_again(self) -> None:
        folder = self.directory.folder
        remove(folder / _STATE)
        for name in ("src", "build", "required", COMPILER_CACHE):
            remove(folder / name)
            make_folders(folder / name)
        requirements.lay_out(self.required, folder / "required")

    def _update_sources(self, earlier: Sequence[str]) -> tuple[list[str], list[str]]:
        """Make src/ equal to the sources, and return all their paths and those that changed.

        A changed file gets the present time, whatever time it has in the project.
        """
        compilation, top = self.directory.compilation, self.directory.folder / "src"
        with self.cache.scratch() as scratch:
            fresh = scratch / "src"
            sources.for_writing(fresh, self.cache, compilation.sandboxes, compilation.sources)
            paths, changed = list(below(fresh)), []
            names = list(map(_as_ascii, paths))
            gone = set(earlier) - set(names)
            for path in [path for path in below(top) if _as_ascii(path) in gone]:
                remove(top / path)
            for path in paths:
                new, old = fresh / path, top / path
                if _is_same(new, old):
                    continue
                remove(old)
                if is_folder(new):
                    make_folders(old)
                else:
                    new.rename(old)
                    os.utime(old, follow_symlinks=False)
                    changed.append(path)
        return names, changed


def _as_ascii(path: str) -> str:
    return quote(os.fsencode(path))


def _is_same(new: Path, old: Path) -> bool:
    if new.is_symlink():
        return old.is_symlink() and new.readlink() == old.readlink()
    if new.is_dir():
        return is_folder(old)
    has_the_mode = is_regular(old) and new.stat().st_mode == old.stat().st_mode
    return has_the_mode and new.read_bytes() == old.read_bytes()
