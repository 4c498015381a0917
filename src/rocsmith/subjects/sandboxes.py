"""Making sandboxes: for any tree, for a root of locked packages, or for a root of the toolbox."""

import functools
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from rocsmith.engine.pool import Pool
from rocsmith.formats.tree import Tree
from rocsmith.lock.model import Package
from rocsmith.subjects.roots import XZ_ROOT, Roots
from rocsmith.subjects.sandbox import PATH, Sandbox

_LINKS = "/tmp/alternatives"
_ALTERNATIVES = {
    "awk": "/usr/bin/mawk",
    "c++": "/usr/bin/g++",
    "cc": "/usr/bin/gcc",
    "fakeroot": "/usr/bin/fakeroot-sysv",
    "which": "/usr/bin/which.debianutils",
}


@dataclass(frozen=True)
class Sandboxes:
    roots: Roots
    pool: Pool
    tool_names: tuple[str, ...] | None = None
    """The roots of the toolbox that may be used, or None for all of them. See `using`."""

    def using(self, *tool_names: str) -> Self:
        """Return a copy that offers only these roots of the toolbox.

        Cached work must be given such a copy. Its key then has exactly the tools that it can use.
        """
        for name in tool_names:
            self.require(name)
        return replace(self, tool_names=tool_names)

    def key_material(self) -> object:
        if self.tool_names is None:
            raise TypeError("Name the tools of cached work, with Sandboxes.using().")
        return {name: self.roots.tool_digest(name) for name in self.tool_names}

    @property
    def downloads(self) -> tuple[Package, ...]:
        """The packages of the tools that were named, and of those that every sandbox needs."""
        names = [XZ_ROOT, *(self.tool_names or ())]
        if not shutil.which("bwrap"):
            names.append("sandbox")
        return tuple(file for name in names for file in self.roots.toolbox.packages_of(name))

    def sandbox(self, tree: Tree) -> Sandbox:
        return Sandbox(self.bubblewrap, tree, slots=self.pool.slots)

    def tools(self, packages: Sequence[Package]) -> Sandbox:
        """Return a sandbox of packages, with the links that update-alternatives would have made."""
        root = self.roots.tree(packages)
        links = {link: path for link, path in _ALTERNATIVES.items() if root.exists(path)}
        sandbox = self.sandbox(root).bind(self.roots.cache.result("links", _link, links), _LINKS)
        return sandbox.setting({"PATH": f"{PATH}:{_LINKS}"})

    def tool(self, name: str) -> Sandbox:
        """Return a sandbox of one root of the toolbox."""
        self.require(name)
        return self.tools(self.roots.toolbox.packages_of(name))

    @functools.cached_property
    def bubblewrap(self) -> tuple[str, ...]:
        """The host's bubblewrap, which a security policy may allow by name, or the locked one."""
        return (own,) if (own := shutil.which("bwrap")) else self.roots.command("sandbox", "bwrap")

    def require(self, tool_name: str) -> None:
        """Raise LookupError for a tool that `using` has left out, and so is in no cache key."""
        if self.tool_names is not None and tool_name not in self.tool_names:
            raise LookupError(f"The tool {tool_name} was not named in Sandboxes.using().")


def _link(folder: Path, links: Mapping[str, str]) -> None:
    for link, path in links.items():
        (folder / link).symlink_to(path)
