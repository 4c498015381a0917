"""A subject: a tree with ROCm's libraries in it, and where their parts are."""

import functools
import json
import re
import stat
import struct
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from rocsmith.formats.tree import Tree, walk
from rocsmith.spec.fields import LIBRARIES
from rocsmith.spec.recipe import DEFAULTS
from rocsmith.spec.targets import Target, Targets
from rocsmith.subjects.contents import LAYOUTS, Contents, is_rocm_library, scan
from rocsmith.subjects.loader import Loaded, Loader, is_sound_binary


def library_folders(tree: Tree, prefix: str) -> list[str]:
    return [
        path for folder in LAYOUTS["library_folders"] for path in tree.glob(f"{prefix}/{folder}")
    ]


def prefix_of(library_folder: str) -> str:
    """Return the prefix that a library folder is in, such as /usr for /usr/lib64."""
    return re.sub(r"/lib(64|/x86_64-linux-gnu)?$", "", library_folder)


@dataclass(frozen=True)
class Subject:
    """The software that is checked. Paths that are strings are paths inside `tree`."""

    name: str
    tree: Tree
    own_folders: tuple[str, ...] = ()
    """The library folders of what was laid over a base. They are searched first."""
    environment: Mapping[str, str] = field(default_factory=dict)
    """The variables that the subject's programs run with."""
    layers: tuple[tuple[Path, str], ...] = ()
    """The folders that were laid over a base, with their places. Empty for a whole root."""
    compiler_cache: Path | None = None
    """A host folder for comgr's results. Only this subject's compiler may have filled it."""
    other_folders: tuple[str, ...] = ()
    """Library folders in places that layouts.yaml does not know. They are searched last."""
    laid_prefix: str | None = None
    """The place of a prefix that was laid over a base. `layers` has only its library folders."""
    is_watched: bool = False
    """Whether a case must use one of `own_files` to pass."""

    @property
    def _laid(self) -> Sequence[tuple[Path, str]]:
        prefix = self.laid_prefix
        return [(self.tree.host(prefix), prefix)] if prefix else self.layers

    @functools.cached_property
    def contents(self) -> Contents:
        """The binaries and device code of the subject itself, without those of its base."""
        whole = LAYOUTS["host_folders"] if self.tree.top == Path("/") else ["/"]
        tops = self._laid or [(self.tree.host(folder), folder) for folder in whole]
        return scan(self.tree, tops, all_own=bool(self.layers))

    @functools.cached_property
    def own_files(self) -> bytes:
        """The sorted inode numbers and sizes of what was laid over the base, for own_files.c."""
        found = set()
        for top, place in self._laid:
            for path in walk(top):
                with suppress(OSError):
                    status = self.tree.host(f"{place}/{path.relative_to(top)}").stat()
                    if stat.S_ISREG(status.st_mode):
                        found.add((status.st_ino, status.st_size))
        return b"".join(struct.pack("<2Q", *file) for file in sorted(found))

    def is_own(self, path: str) -> bool:
        """Whether a file is the subject's, and not its base's."""
        if not self.layers:
            return True
        real = self.tree.resolve(path)
        return real in self.contents.binaries or real in self.contents.damaged

    def library(self, stem: str) -> str | None:
        """Return the path of the first undamaged library with a name such as "libamdhip64"."""
        patterns = (f"{stem}.so*", f"{stem}-*.so*")  # auditwheel adds a hash to the name.
        found = (
            p for f in self._folders for pattern in patterns for p in self._libraries_in(f, pattern)
        )
        return next((path for path in found if "-builtins" not in path), None)

    def target_programs(self, target: str) -> list[str]:
        """Return the folders of the programs that were built for one target, or that serve it."""
        names = dict.fromkeys((target, self.served.get(target, target)))
        folders = (f"{folder}/{name}/bin" for name in names for folder in self._folders)
        return list(filter(self.tree.exists, dict.fromkeys(folders)))

    @functools.cached_property
    def loader(self) -> Loader:
        return Loader(self.tree, self.environment.get("LD_LIBRARY_PATH", ""))

    @functools.cached_property
    def _folders(self) -> list[str]:
        usual = [f for prefix in LAYOUTS["prefixes"] for f in library_folders(self.tree, prefix)]
        return [*self.own_folders, *usual, *self.other_folders]

    def _libraries_in(self, folder: str, pattern: str = "lib*.so*") -> list[str]:
        """Return the real paths of a folder's ROCm libraries, each once."""
        paths = filter(is_rocm_library, self.tree.glob(f"{_literal(folder)}/{pattern}"))
        real = dict.fromkeys(map(self.tree.resolve, paths))
        return [p for p in real if is_sound_binary(self.tree.entry(p))]

    def dependency(self, path: str, stem: str) -> Loaded | None:
        """Return the library with a name such as "libamdhip64" that a binary would load."""
        closure = self.loader.closure(path)
        return next((closure[name] for name in closure if name.startswith(f"{stem}.so")), None)

    @functools.cached_property
    def served(self) -> Mapping[str, str]:
        """Maps a target to the other target whose code the subject's runtime loads for it."""
        runtime = self.library("libhsa-runtime64") or ""
        listed = self._defaults_in(runtime.rpartition(f"/{LIBRARIES}/")[0]) if runtime else []
        return {
            name: other for defaults in listed for name, other in defaults.get("served", {}).items()
        }

    def as_reported(self, table: Targets, target: Target) -> Target:
        """Return a target as the subject's runtime names it, after any override."""
        return table.as_reported(target, self.environment, self.served)

    def _defaults_in(self, prefix: str) -> list[dict[str, dict[str, str]]]:
        found = []
        for file in self.tree.glob(f"{_literal(prefix)}/{DEFAULTS}/*.json"):
            with suppress(ValueError):  # The audit then judges as if there were no defaults.
                found.append(json.loads(self.tree.text(file)))
        return found

    def setting(self, name: str, *, prefix: str) -> str:
        """Return a variable as a prefix's libraries see it, with their recipes' defaults."""
        listed = self._defaults_in(prefix)
        usual = [defaults["environment"].get(name, "") for defaults in listed]
        first = [defaults["prepend"].get(name, "") for defaults in listed]
        words = [*first, self.environment.get(name, "".join(usual))]
        return " ".join(filter(None, words)).replace("{prefix}", prefix)


def _literal(path: str) -> str:
    return re.sub(r"([*?\[])", r"[\1]", path)
