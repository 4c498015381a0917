"""A subject: a tree with ROCm's libraries in it, and where their parts are."""

import functools
import json
import posixpath
import re
import stat
import struct
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from rocsmith.errors import UsageError
from rocsmith.formats import elf
from rocsmith.formats.tree import Tree, walk
from rocsmith.spec.fields import LIBRARIES
from rocsmith.spec.recipe import DEFAULTS
from rocsmith.spec.targets import Target, Targets
from rocsmith.subjects.contents import LAYOUTS, Contents, is_rocm_library, scan
from rocsmith.subjects.loader import Loaded, Loader, is_sound_binary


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
        """What the subject itself holds. Its base is not searched."""
        whole = LAYOUTS["host_folders"] if self.tree.top == Path("/") else ["/"]
        tops = self._laid or [(self.tree.host(each), each) for each in whole]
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
        """Return the path of the first sound library with a name such as "librocblas"."""
        patterns = (f"{stem}.so*", f"{stem}-*.so*")  # auditwheel adds a hash to the name.
        found = (p for f in self._folders for each in patterns for p in self._libraries_in(f, each))
        return next((path for path in found if "-builtins" not in path), None)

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

    @functools.cached_property
    def found_miopen(self) -> Loaded | None:
        path = self.library("libMIOpen")
        return self.loader.open(path) if path else None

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

    @property
    def hip_runtime(self) -> str | None:
        """The libamdhip64 that MIOpen would load, or with no MIOpen the first that is found."""
        if self.found_miopen is None:
            blas = self.library("librocblas")
            needed = self.loader.closure(blas) if blas else {}
            own = (each.path for n, each in needed.items() if each and n.startswith("libamdhip64"))
            return next(map(self.tree.resolve, own), None) or self.library("libamdhip64")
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
        return self._defaults_in(self.prefix)

    @functools.cached_property
    def served(self) -> Mapping[str, str]:
        """The cards that the subject's own runtime takes for others."""
        runtime = self.library("libhsa-runtime64") or ""
        listed = self._defaults_in(runtime.rpartition(f"/{LIBRARIES}/")[0]) if runtime else []
        return {name: other for each in listed for name, other in each.get("served", {}).items()}

    def as_reported(self, table: Targets, target: Target) -> Target:
        return table.as_reported(target, self.environment, self.served)

    def _defaults_in(self, prefix: str) -> list[dict[str, dict[str, str]]]:
        found = []
        for file in self.tree.glob(f"{_literal(prefix)}/{DEFAULTS}/*.json"):
            with suppress(ValueError):  # The audit then judges as if there were no defaults.
                found.append(json.loads(self.tree.text(file)))
        return found

    def setting(self, name: str) -> str:
        """Return a variable as the libraries see it, with a recipe's built-in defaults."""
        usual = [each["environment"].get(name, "") for each in self._defaults]
        first = [each["prepend"].get(name, "") for each in self._defaults]
        words = [*first, self.environment.get(name, "".join(usual))]
        return " ".join(filter(None, words)).replace("{prefix}", self.prefix)


def _literal(path: str) -> str:
    return re.sub(r"([*?\[])", r"[\1]", path)
