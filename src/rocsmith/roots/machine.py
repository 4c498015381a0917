"""This machine: its workers, and the roots that it makes from locks."""

import functools
import itertools
import math
import shutil
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from rocsmith import process, progress
from rocsmith.cache import digest, made_once
from rocsmith.errors import MachineError
from rocsmith.formats import xz
from rocsmith.formats.archives import unpack_deb, unpack_source, unpack_tar
from rocsmith.formats.tree import Tree, lay, make_folders
from rocsmith.lock.model import Lock, Package
from rocsmith.lock.store import Store
from rocsmith.roots.memory import available_memory
from rocsmith.roots.results import Results
from rocsmith.roots.sandbox import PATH, Sandbox
from rocsmith.spec.recipe import LIBRARIES

T = TypeVar("T")
R = TypeVar("R")

_LARGE = 1 << 22
"""The size of a package, in bytes."""
_MERGED = ("bin", "sbin", "lib", "lib64")
_LIBRARIES = f"usr/{LIBRARIES}"
_LINKS = "/tmp/alternatives"
_ALTERNATIVES = {
    "awk": "/usr/bin/mawk",
    "c++": "/usr/bin/g++",
    "cc": "/usr/bin/gcc",
    "fakeroot": "/usr/bin/fakeroot-sysv",
    "which": "/usr/bin/which.debianutils",
}


@dataclass(frozen=True)
class Machine(Results):
    store: Store
    toolbox: Lock
    jobs: int

    def map(
        self, work: Callable[[T], R], items: Iterable[T], *, jobs: int | None = None
    ) -> list[R]:
        """Do independent tasks side by side. The first error cancels those not yet started."""

        def unless_interrupted(item: T) -> R:
            process.check_interrupt()
            return work(item)

        with ThreadPoolExecutor(jobs or self.jobs) as pool:
            return list(pool.map(unless_interrupted, items))

    def download(self, lock: Lock, package: Package) -> Path:
        return self.store.verified(package, lock.suites[package.suite].moment)

    def unpacked(self, lock: Lock, packages: Sequence[Package]) -> list[Path]:
        """The files of each package. They are unpacked once, and every root shares them."""
        folders = {package: self.cache("debs") / package.sha256 for package in packages}

        missing = [package for package, folder in folders.items() if not folder.is_dir()]
        total = sum(package.size for package in missing)

        def unpack(package: Package) -> None:
            def make(folder: Path) -> None:
                if package.is_tarball:
                    unpack_tar(self.download(lock, package), folder)
                else:
                    self.unpack_deb(self.download(lock, package), folder, package.size / total)

            made_once(folders[package], make)

        if missing:
            self._fetch(lock, missing)
            with progress.step(f"Unpack {len(missing)} packages"):
                # Small ones keep Python busy and large ones xz, so the two kinds go side by side.
                missing.sort(key=lambda package: -package.size)
                kinds = itertools.groupby(missing, lambda package: package.size > _LARGE)
                self.map(functools.partial(self.map, unpack), [list(each) for _, each in kinds])
        return [folders[package] for package in packages]

    def unpack_deb(self, deb: Path, folder: Path, share: float = 1) -> None:
        """`share` is its part of the work at hand. Threads beyond that part only cost time."""
        threads = math.ceil(share * self.jobs) if deb.stat().st_size > _LARGE else 1
        is_liblzma = deb == self.store.path(self._liblzma)
        unpack_deb(deb, folder, None if is_liblzma else self._xz(threads))

    def unpacked_archive(self, sha256: str, obtain: Callable[[], Path]) -> Path:
        return self.cached("debs", sha256, lambda folder: unpack_source(obtain(), folder))

    def root(self, lock: Lock, name: str) -> Tree:
        """A root of unpacked packages. That is enough to run them: no script of theirs is run."""

        def make(folder: Path) -> None:
            for link in _MERGED:
                make_folders(folder / "usr" / link)
                (folder / link).symlink_to(f"usr/{link}")
            for layer in self.unpacked(lock, lock.root(name)):
                lay(layer, folder)

        return Tree(self.cached("roots", lock.root_digest(name), make))

    def sandbox(self, tree: Tree) -> Sandbox:
        return Sandbox(self.bubblewrap, tree, slots=self._slots)

    def tools(self, lock: Lock, name: str) -> Sandbox:
        """A root to run programs in, with the names that its packages' scripts would have added."""
        root = self.root(lock, name)
        links = {link: path for link, path in _ALTERNATIVES.items() if root.exists(path)}

        def make(folder: Path) -> None:
            for link, path in links.items():
                (folder / link).symlink_to(path)

        sandbox = self.sandbox(root).bind(self.cached("links", digest(links), make), _LINKS)
        return sandbox.setting({"PATH": f"{PATH}:{_LINKS}"})

    def tool(self, name: str) -> Sandbox:
        """A root of the toolbox."""
        return self.tools(self.toolbox, name)

    def jobs_within_memory(self, gib_each: float) -> int:
        return max(1, min(self.jobs, int(available_memory() / (gib_each * 2**30))))

    @functools.cached_property
    def _slots(self) -> threading.Semaphore:
        """Tasks within tasks each have a pool, but no more than `jobs` programs run at once."""
        return threading.Semaphore(self.jobs)

    @functools.cached_property
    def bubblewrap(self) -> tuple[str, ...]:
        """The host's, which its security policy may know by name, or else the locked one."""
        if own := shutil.which("bwrap"):
            return (own,)
        top = self.root(self.toolbox, "sandbox").top
        loader = (str(top / _LIBRARIES / "ld-linux-x86-64.so.2"), "--library-path")
        return (*loader, str(top / _LIBRARIES), str(top / "usr/bin/bwrap"))

    def _fetch(self, lock: Lock, packages: Sequence[Package]) -> None:
        """liblzma only saves time, so it comes with other downloads, and never causes one."""
        if not self._has_downloaded(packages):
            self.store.fetch(packages, lock.suites)
            with suppress(MachineError):
                self.store.fetch([self._liblzma], self.toolbox.suites)

    def _has_downloaded(self, packages: Sequence[Package]) -> bool:
        return all(self.store.path(each).exists() for each in packages)

    @functools.cached_property
    def _liblzma(self) -> Package:
        """It runs in this process, so it needs nothing else of its root."""
        return next(each for each in self.toolbox.root("xz") if each.name == "liblzma5")

    def _xz(self, threads: int) -> xz.Decoder | None:
        if not self._has_downloaded([self._liblzma]):
            return None

        def make(folder: Path) -> None:
            unpack_deb(self.download(self.toolbox, self._liblzma), folder)

        folder = self.cached("debs", self._liblzma.sha256, make)
        library = xz.load(Tree(folder).host(f"/{_LIBRARIES}/liblzma.so.5"))
        return xz.Decoder(library, threads) if library else None
