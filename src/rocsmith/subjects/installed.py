"""Roots whose packages are really installed, by the root's own dpkg and apt."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from rocsmith import progress
from rocsmith.engine.cache import ResultCache
from rocsmith.formats.archives import unpack_tar
from rocsmith.formats.tree import Tree, lay, remove
from rocsmith.lock.model import Lock, Package, Prefix
from rocsmith.subjects.sandboxes import Sandboxes

_SCRIPT = Path(__file__).with_name("configure.sh")
# fakeroot stands in for the users and groups that a namespace with one user cannot have.
_FAKEROOT = (
    "/.tools/usr/bin/fakeroot-sysv",
    *("--lib", "/.tools/usr/lib/x86_64-linux-gnu/libfakeroot/libfakeroot-sysv.so"),
    *("--faked", "/.tools/usr/bin/faked-sysv", "--"),
)
_APT = (
    *("apt-get", "-oAPT::Sandbox::User=root", "-oDpkg::Use-Pty=0"),
    *("-oDpkg::Options::=--force-unsafe-io", "--yes", "--no-install-recommends", "install"),
)


@dataclass(frozen=True)
class BaseRoot:
    """A root with the essential packages, which its own dpkg configures."""

    name: str
    packages: tuple[Package, ...]
    tools: tuple[Package, ...]
    """The stack's root "tools", which has fakeroot, dpkg-deb and pigz."""
    epoch: int

    @classmethod
    def of(cls, lock: Lock, name: str = "base") -> Self:
        return cls(name, lock.packages_of(name), lock.packages_of("tools"), lock.epoch)

    @property
    def downloads(self) -> tuple[Package, ...]:
        return (*self.packages, *self.tools)


def base_archive(cache: ResultCache, sandboxes: Sandboxes, base: BaseRoot) -> Path:
    """Return the configured root as a reproducible tar, in which files have their true owners."""
    folder = cache.result("bases", _configure, cache=cache, sandboxes=sandboxes.using(), base=base)
    return folder / "base.tar"


def base_tree(cache: ResultCache, sandboxes: Sandboxes, base: BaseRoot) -> Tree:
    """Return the configured root as a cached tree."""
    tools = sandboxes.using()
    return Tree(cache.result("roots", install, cache=cache, sandboxes=tools, base=base, debs=[]))


def installed_tree(
    cache: ResultCache, sandboxes: Sandboxes, base: BaseRoot, debs: Sequence[Path]
) -> Tree:
    """Return a cached root in which apt has installed some packages of the cache."""
    folder = cache.result(
        "installed", install, cache=cache, sandboxes=sandboxes.using(), base=base, debs=debs
    )
    return Tree(folder)


def install(
    folder: Path, cache: ResultCache, sandboxes: Sandboxes, base: BaseRoot, debs: Sequence[Path]
) -> None:
    """Make a clean base root in `folder`, and install packages into it with its own apt."""
    unpack_tar(base_archive(cache, sandboxes, base), folder)
    _apt_install(sandboxes, debs, folder)


def install_over(folder: Path, sandboxes: Sandboxes, root: Tree, debs: Sequence[Path]) -> None:
    """Make a copy of a root in `folder`, and install more packages into the copy."""
    # dpkg replaces files by renaming, so the two can share all but its locks and logs.
    lay(root.top, folder)
    for state in ("etc", "var"):
        remove(folder / state)
        shutil.copytree(root.top / state, folder / state, symlinks=True)
    _apt_install(sandboxes, debs, folder)


def install_any(folder: Path, sandboxes: Sandboxes, base: BaseRoot, debs: Sequence[Path]) -> None:
    """Install packages into a root that shares no file, even ones that need other users."""
    sandbox = sandboxes.sandbox(Tree(folder)).as_owner()
    sandbox = sandbox.bind(sandboxes.roots.tree(base.tools).top, "/.tools")
    inside = [f"/tmp/debs/{index}.deb" for index in range(len(debs))]
    for deb, path in zip(debs, inside, strict=True):
        sandbox = sandbox.bind(deb, path)
    sandbox = sandbox.setting({"DEBIAN_FRONTEND": "noninteractive", "FAKEROOTDONTTRYCHOWN": "1"})
    with progress.step(f"Install {len(debs)} package{'' if len(debs) == 1 else 's'}"):
        done = sandbox.run([*_FAKEROOT, *_APT, "--reinstall", "--allow-downgrades", *inside])
        done.check("Installing the packages with apt")
    (folder / ".tools").rmdir()


def _configure(folder: Path, cache: ResultCache, sandboxes: Sandboxes, base: BaseRoot) -> None:
    roots = sandboxes.roots
    unpacked, tools = roots.tree(base.packages, with_links=False).top, roots.tree(base.tools).top
    with progress.step(f"Configure the {base.name} root"), cache.scratch() as scratch:
        shutil.copytree(unpacked, scratch / "root", symlinks=True)
        sandbox = sandboxes.sandbox(Tree(scratch / "root")).as_owner()
        for package in (deb for deb in base.packages if not isinstance(deb, Prefix)):
            sandbox = sandbox.bind(roots.store.verified(package), f"/tmp/debs/{package.name}.deb")
        (
            sandbox.bind(tools, "/.tools")
            .bind(_SCRIPT, "/tmp/configure.sh")
            .bind(folder, "/tmp/out", writable=True)
            .setting({"SOURCE_DATE_EPOCH": str(base.epoch), "FAKEROOTDONTTRYCHOWN": "1"})
            .run([*_FAKEROOT, "sh", "-eu", "/tmp/configure.sh"])
            .check(f"Configuring the {base.name} root")
        )


def _apt_install(sandboxes: Sandboxes, debs: Sequence[Path], folder: Path) -> None:
    if not debs:
        return
    sandbox = sandboxes.sandbox(Tree(folder)).as_owner()
    inside = [f"/tmp/debs/{deb.name}" for deb in debs]
    for deb, path in zip(debs, inside, strict=True):
        sandbox = sandbox.bind(deb, path)
    with progress.step(f"Install {', '.join(deb.name for deb in debs)}"):
        sandbox.setting({"DEBIAN_FRONTEND": "noninteractive"}).run([*_APT, *inside]).check(
            "Installing the packages with apt"
        )
