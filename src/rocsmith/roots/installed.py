"""Roots whose packages are really installed, by the root's own dpkg and apt."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from rocsmith import progress
from rocsmith.cache import code_digest, digest
from rocsmith.formats.archives import unpack_tar
from rocsmith.formats.tree import Tree, lay, remove
from rocsmith.lock.model import Lock
from rocsmith.roots.machine import Machine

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


def base_key(lock: Lock, name: str = "base") -> str:
    return digest(lock.root_digest(name), lock.epoch, code_digest("roots/configure.sh"))


def base_archive(machine: Machine, lock: Lock, name: str = "base") -> Path:
    """A root with the essential packages, configured, as a reproducible tar with true owners."""

    def make(folder: Path) -> None:
        unpacked, tools = (machine.root(lock, each).top for each in (name, "tools"))
        with progress.step(f"Configure the {name} root"), machine.scratch() as scratch:
            shutil.copytree(unpacked, scratch / "root", symlinks=True)
            sandbox = machine.sandbox(Tree(scratch / "root")).as_owner()
            for package in lock.root(name):
                sandbox = sandbox.bind(
                    machine.download(lock, package), f"/tmp/debs/{package.name}.deb"
                )
            (
                sandbox.bind(tools, "/.tools")
                .bind(_SCRIPT, "/tmp/configure.sh")
                .bind(folder, "/tmp/out", writable=True)
                .setting({"SOURCE_DATE_EPOCH": str(lock.epoch), "FAKEROOTDONTTRYCHOWN": "1"})
                .run([*_FAKEROOT, "sh", "-eu", "/tmp/configure.sh"])
                .check(f"Configuring the {name} root")
            )

    return machine.cached("bases", base_key(lock, name), make) / "base.tar"


def base_root(machine: Machine, lock: Lock, name: str = "base") -> Tree:
    def make(folder: Path) -> None:
        unpack_tar(base_archive(machine, lock, name), folder)

    return Tree(machine.cached("roots", base_key(lock, name), make))


def install(machine: Machine, lock: Lock, debs: Sequence[Path], folder: Path) -> None:
    """Make a clean base root in `folder`, and install packages into it with its own apt."""
    unpack_tar(base_archive(machine, lock), folder)
    _apt_install(machine, debs, folder)


def install_over(machine: Machine, root: Tree, debs: Sequence[Path], folder: Path) -> None:
    """Make a copy of a root in `folder`, and install more packages into that."""
    # dpkg replaces files by renaming, so the two can share all but its locks and logs.
    lay(root.top, folder)
    for state in ("etc", "var"):
        remove(folder / state)
        shutil.copytree(root.top / state, folder / state, symlinks=True)
    if debs:
        _apt_install(machine, debs, folder)


def _apt_install(machine: Machine, debs: Sequence[Path], folder: Path) -> None:
    sandbox = machine.sandbox(Tree(folder)).as_owner()
    inside = [f"/tmp/debs/{deb.name}" for deb in debs]
    for deb, path in zip(debs, inside, strict=True):
        sandbox = sandbox.bind(deb, path)
    with progress.step(f"Install {', '.join(deb.name for deb in debs)}"):
        sandbox.setting({"DEBIAN_FRONTEND": "noninteractive"}).run([*_APT, *inside]).check(
            "Installing the packages with apt"
        )
