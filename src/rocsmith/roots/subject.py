"""A subject: a tree with ROCm's libraries in it, and where their parts are."""

import functools
import json
import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from rocsmith.errors import UsageError
from rocsmith.formats import elf
from rocsmith.formats.tree import Tree
from rocsmith.knowledge import known
from rocsmith.roots.loader import Loaded, Loader
from rocsmith.spec.recipe import DEFAULTS

LAYOUTS = known("roots/layouts.yaml")


def is_rocm_library(path: str) -> bool:
    return re.match(LAYOUTS["libraries"], posixpath.basename(path)) is not None


def library_folders(tree: Tree, prefix: str) -> list[str]:
    return [path for each in LAYOUTS["library_folders"] for path in tree.glob(f"{prefix}/{each}")]


@dataclass(frozen=True)
class Subject:
    """What is checked. All paths here are paths inside `tree`."""

    name: str
    tree: Tree
    own_folders: tuple[str, ...] = ()
    """The library folders of what was laid over a base. They are searched first."""
    environment: Mapping[str, str] = field(default_factory=dict)
    """The variables that the subject's programs run with."""
    hip_libraries: tuple[str, ...] = ()
    """Libraries with device code that were laid over a base, whatever they are called."""
    compiler_cache: Path | None = None
    """A host folder for comgr's results. Only this subject's compiler may have filled it."""

    @functools.cached_property
    def loader(self) -> Loader:
        return Loader(self.tree, self.environment.get("LD_LIBRARY_PATH", ""))

    @functools.cached_property
    def _folders(self) -> list[str]:
        usual = [f for prefix in LAYOUTS["prefixes"] for f in library_folders(self.tree, prefix)]
        return [*self.own_folders, *usual]

    def _libraries_in(self, folder: str, pattern: str = "lib*.so*") -> list[str]:
        """Return the real paths of a folder's ROCm libraries, each once."""
        paths = filter(is_rocm_library, self.tree.glob(f"{_literal(folder)}/{pattern}"))
        real = dict.fromkeys(map(self.tree.resolve, paths))
        return [
            p
            for p in real
            if self.tree.entry(p).is_file() and elf.is_host_binary(self.tree.entry(p))
        ]

    @functools.cached_property
    def found_miopen(self) -> Loaded | None:
        paths = (path for f in self._folders for path in self._libraries_in(f, "libMIOpen.so*"))
        return next(map(self.loader.open, paths), None)

    @property
    def miopen(self) -> Loaded:
        if self.found_miopen is None:
            raise UsageError(
                f"{self.name} has no libMIOpen.",
                fix="Name its prefix, or name the root that has it with --base.",
            )
        return self.found_miopen

    @functools.cached_property
    def miopen_closure(self) -> Mapping[str, Loaded | None]:
        return self.loader.closure(self.miopen.path) if self.found_miopen else {}

    def needed_by_miopen(self, stem: str) -> Loaded | None:
        closure = self.miopen_closure
        return next((closure[name] for name in closure if name.startswith(f"{stem}.so")), None)

    @functools.cached_property
    def libraries(self) -> tuple[Loaded, ...]:
        """The ROCm libraries to audit: overlaid ones, and MIOpen's neighbours and dependencies."""
        folders = [*self.own_folders]
        if self.found_miopen:
            folders.append(posixpath.dirname(self.miopen.path))
        needed = [each for each in self.miopen_closure.values() if each]
        by_file = {self.tree.resolve(e.path): e for e in needed if is_rocm_library(e.path)}
        folders = folders or ([] if self.hip_libraries else self._folders)
        named = (path for folder in folders for path in self._libraries_in(folder))
        for path in (*named, *map(self.tree.resolve, self.hip_libraries)):
            by_file.setdefault(path, self.loader.open(path))
        return tuple(sorted(by_file.values(), key=lambda each: (each.name.lower(), each.path)))

    @property
    def hip_runtime(self) -> str | None:
        """The libamdhip64 that MIOpen would load, or with no MIOpen the first that is found."""
        if self.found_miopen is None:
            paths = (p for f in self._folders for p in self._libraries_in(f, "libamdhip64.so*"))
            return next(paths, None)
        runtime = self.needed_by_miopen("libamdhip64")
        return self.tree.resolve(runtime.path) if runtime else None

    @functools.cached_property
    def miopen_constants(self) -> bytes:
        return elf.content(self.tree.host(self.miopen.path), ".rodata")

    @property
    def prefix(self) -> str:
        folder = posixpath.dirname(self.miopen.path)
        return re.sub(r"/lib(64|/x86_64-linux-gnu)?$", "", folder)

    @functools.cached_property
    def _defaults(self) -> list[dict[str, dict[str, str]]]:
        files = self.tree.glob(f"{_literal(self.prefix)}/{DEFAULTS}/*.json")
        return [json.loads(self.tree.text(file)) for file in files]

    def setting(self, name: str) -> str:
        """Return a variable as the libraries see it, with a recipe's built-in defaults."""
        usual = [each["environment"].get(name, "") for each in self._defaults]
        first = [each["prepend"].get(name, "") for each in self._defaults]
        words = [*first, self.environment.get(name, "".join(usual))]
        return " ".join(filter(None, words)).replace("{prefix}", self.prefix)


def _literal(path: str) -> str:
    return re.sub(r"([*?\[])", r"[\1]", path)
