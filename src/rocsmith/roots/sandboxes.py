"""Making sandboxes: for any tree, for a root of locked packages, or for a root of the toolbox."""

import functools
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rocsmith.cache.keys import fingerprint
from rocsmith.execution.pool import Pool
from rocsmith.formats.tree import Tree
from rocsmith.hashing import digest
from rocsmith.lock.model import Package
from rocsmith.roots.sandbox import PATH, Sandbox
from rocsmith.roots.unpacked import Roots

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

    def key_material(self) -> object:
        """Whatever is given this service may use any tool of the toolbox."""
        return self._toolbox_digest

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
        return self.tools(self.roots.toolbox.packages_of(name))

    @functools.cached_property
    def bubblewrap(self) -> tuple[str, ...]:
        """The host's bubblewrap, which a security policy may allow by name, or the locked one."""
        return (own,) if (own := shutil.which("bwrap")) else self.roots.command("sandbox", "bwrap")

    @functools.cached_property
    def _toolbox_digest(self) -> str:
        toolbox = self.roots.toolbox
        return digest({name: fingerprint(toolbox.root(name)) for name in toolbox.roots})


def _link(folder: Path, links: Mapping[str, str]) -> None:
    for link, path in links.items():
        (folder / link).symlink_to(path)
