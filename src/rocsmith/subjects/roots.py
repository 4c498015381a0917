"""Roots made of unpacked packages. That is enough to run programs, so no package script is run."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from rocsmith import progress
from rocsmith.engine.cache import ResultCache
from rocsmith.engine.pool import Pool
from rocsmith.errors import MachineError, UsageError
from rocsmith.formats import archives
from rocsmith.formats.archives import unpack_source, unpack_tar
from rocsmith.formats.tree import Tree, is_folder, lay, make_folders
from rocsmith.hashing import digest
from rocsmith.lock.model import Lock, Package, Prefix
from rocsmith.lock.store import Store
from rocsmith.spec.fields import LIBRARIES

_LARGE_BYTES = 1 << 22
_MERGED = ("bin", "sbin", "lib", "lib64")
_ROCM = "/opt/rocm"
_PREFIX_FOLDERS = {"bin", "include", "lib", "lib64", "libexec", "share"}
XZ_ROOT = "xz-utils"


@dataclass(frozen=True)
class Roots:
    store: Store
    cache: ResultCache
    pool: Pool
    toolbox: Lock
    """The lock of rocsmith's own tools."""
    _downloading: threading.Lock = field(default_factory=threading.Lock, init=False)

    def key_material(self) -> None:
        """Add nothing to a cache key, as a root depends on its packages alone."""

    def tool_digest(self, name: str) -> str:
        """Return a digest of the packages in a root of the toolbox."""
        return digest([package.sha256 for package in self.toolbox.root(name)])

    def root(self, lock: Lock, name: str) -> Tree:
        return self.tree(lock.packages_of(name))

    def tree(self, packages: Sequence[Package], *, with_links: bool = True) -> Tree:
        """Return a root of packages from `Lock.packages_of`. Other roots share its files.

        `with_links` adds the links to ROCm that the scripts of AMD's packages would make.
        """
        links = with_links and any(package.archive for package in packages)
        return Tree(self.cache.result("roots", _join, self, packages, links))

    def unpacked(self, packages: Sequence[Package]) -> list[Path]:
        """Return a folder with the files of each package. A package is unpacked only once."""

        def unpack(package: Package) -> Path:
            return self.cache.result("debs", _unpack, self, package)

        def is_missing(package: Package) -> bool:
            return not self.cache.has_result("debs", _unpack, self, package)

        if missing := sorted(filter(is_missing, packages), key=lambda package: -package.size):
            with self._downloading:
                self.store.fetch(missing)
            if missing[0].size > _LARGE_BYTES:
                with suppress(MachineError):
                    self.store.fetch(self.toolbox.packages_of(XZ_ROOT))
            with progress.step(f"Unpack {len(missing)} packages"):
                self.pool.map(unpack, missing)
        return list(map(unpack, packages))

    def unpack_deb(self, deb: Path, folder: Path) -> None:
        """Unpack a package file, with the locked xz if the file is large.

        Python's lzma is used if the store lacks xz, as an offline store may.
        """
        stored = all(self.store.path(package).exists() for package in self.toolbox.root(XZ_ROOT))
        xz: tuple[str, ...] = ()
        if stored and deb.stat().st_size > _LARGE_BYTES:
            xz = (*self.command(XZ_ROOT, "xz"), f"--threads={self.pool.jobs}")
        archives.unpack_deb(deb, folder, xz)

    def command(self, root: str, program: str) -> tuple[str, ...]:
        """Return the words that run a toolbox program with no sandbox, through its own loader."""
        top = self.root(self.toolbox, root).top
        libraries = top / "usr" / LIBRARIES
        words = (libraries / "ld-linux-x86-64.so.2", "--library-path", libraries)
        return *map(str, words), str(top / "usr/bin" / program)


def _unpack(folder: Path, roots: Roots, package: Package) -> None:
    if isinstance(package, Prefix):
        _unpack_prefix(folder, roots, package)
        return
    unpack = unpack_tar if package.is_tarball else roots.unpack_deb
    unpack(roots.store.verified(package), folder)


def _unpack_prefix(folder: Path, roots: Roots, prefix: Prefix) -> None:
    file = roots.store.verified(prefix)
    with roots.cache.scratch() as scratch:
        try:
            unpack_source(file, scratch)
        except UsageError as error:
            fix = f"A root's archive is a tar or zip file. This one is {prefix.path}."
            raise UsageError(error.message, fix=fix) from None
        tops = list(scratch.iterdir())
        is_wrapped = len(tops) == 1 and is_folder(tops[0]) and tops[0].name not in _PREFIX_FOLDERS
        lay(tops[0] if is_wrapped else scratch, folder, prefix.into)


def _join(folder: Path, roots: Roots, packages: Sequence[Package], with_links: bool) -> None:
    for link in _MERGED:
        make_folders(folder / "usr" / link)
        (folder / link).symlink_to(f"usr/{link}")
    for layer in roots.unpacked(packages):
        lay(layer, folder)
    if with_links:
        _link_rocm(Tree(folder))


def _link_rocm(tree: Tree) -> None:
    """Have /opt/rocm lead to a root's only ROCm, as update-alternatives does at installation."""
    versioned = {tree.resolve(path) for path in tree.glob(f"{_ROCM}-[0-9]*")}
    cores = {tree.resolve(path) for path in tree.glob(f"{_ROCM}/core-[0-9]*")}
    links = {_ROCM: versioned.pop()} if len(versioned) == 1 else {}
    if len(cores) == 1:
        core = cores.pop()
        links = {f"{_ROCM}/core": core} | {f"{_ROCM}/{n}": f"{core}/{n}" for n in tree.names(core)}
    for link, target in links.items():
        if not tree.exists(link) and not tree.is_link(link):
            tree.host(link).symlink_to(target)
