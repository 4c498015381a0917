"""Running a command in a tree, under bubblewrap, with no network and nothing of the host."""

import fnmatch
import re
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

from rocsmith import process
from rocsmith.errors import MachineError
from rocsmith.formats.tree import Tree

ORDINARY_USER = 1000
HOME = "/tmp/home"
PRIVATE = frozenset({"dev", "proc", "sys", "tmp", "run"})
"""Folders of a tree that a sandbox does not show."""
PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
_FORBIDDEN = re.compile(r"namespace|[ug]id map|setgroups|not permitted|mount proc|make / slave")
_REAL_ETC = "/.etc"
_ENVIRONMENT = {"PATH": PATH, "HOME": HOME, "LC_ALL": "C.UTF-8"}


@dataclass(frozen=True)
class Sandbox:
    """A read-only tree with an empty home and /tmp. Each method gives a changed copy."""

    bubblewrap: tuple[str, ...]
    tree: Tree
    writable: bool = False
    user: int = ORDINARY_USER
    environment: Mapping[str, str] = field(default_factory=dict)
    binds: tuple[str, ...] = ()
    slots: AbstractContextManager[object] = field(default_factory=nullcontext)
    """Held while a command runs."""
    shown: Mapping[str, Path] = field(default_factory=dict)
    """The host path behind each bind."""

    @property
    def view(self) -> Tree:
        """The files as a command sees them at its start."""
        return Tree(self.tree.top, {**self.tree.mounts, **self.shown})

    def bind(self, host: Path, inside: str, *, writable: bool = False) -> "Sandbox":
        """Mount a host path. `inside` exists in the tree, or is in a new top-level folder."""
        flag = "--bind" if writable else "--ro-bind"
        binds = (*self.binds, flag, str(host), inside)
        return replace(self, binds=binds, shown={**self.shown, inside: host})

    def overlaying(self, host: Path, inside: str) -> "Sandbox":
        """Show a host folder as writable. What is written there stays in memory."""
        binds = (*self.binds, "--overlay-src", str(host), "--tmp-overlay", inside)
        return replace(self, binds=binds, shown={**self.shown, inside: host})

    def adding_to_etc(self, file: Path) -> "Sandbox":
        """Add a file to /etc, or replace one.

        A read-only folder cannot get a new mount point. So the real /etc is mounted at _REAL_ETC,
        and /etc is filled with links to it, which cost far less than a mount for each entry.
        """
        etc = self.tree.resolve("/etc")
        words = ["--ro-bind-try", str(self.tree.entry(etc)), _REAL_ETC]
        for point, host in sorted(self.tree.mounts.items()):
            if point.startswith(f"{etc}/"):
                words += ["--ro-bind", str(host), _REAL_ETC + point.removeprefix(etc)]
        words += ["--tmpfs", etc]
        for name in (name for name in self.tree.names(etc) if name != file.name):
            words += ["--symlink", f"{_REAL_ETC}/{name}", f"{etc}/{name}"]
        words += ["--ro-bind", str(file), f"{etc}/{file.name}", "--remount-ro", etc]
        return replace(self, binds=(*self.binds, *words))

    def with_devices(self, *paths: str) -> "Sandbox":
        words = (word for path in paths for word in ("--dev-bind", path, path))
        return replace(self, binds=(*self.binds, *words))

    def hiding(self, folder: str, pattern: str) -> "Sandbox":
        """Hide the entries of a folder that match a glob."""
        names, folder = self.tree.names(folder), self.tree.resolve(folder)
        if not fnmatch.filter(names, pattern):
            return self
        sandbox = replace(self, binds=(*self.binds, "--tmpfs", folder))
        for name, path in ((name, f"{folder}/{name}") for name in names):
            if not fnmatch.fnmatch(name, pattern) and self.tree.exists(path):
                sandbox = sandbox.bind(self.tree.host(path), path)
        return replace(sandbox, binds=(*sandbox.binds, "--remount-ro", folder))

    def setting(self, variables: Mapping[str, str]) -> "Sandbox":
        return replace(self, environment={**self.environment, **variables})

    def as_owner(self) -> "Sandbox":
        """Run as root, with the tree writable.

        Do not write to a file that is a shared hard link.
        """
        return replace(self, writable=True, user=0)

    def without_slot(self) -> "Sandbox":
        """Run without taking one of the --jobs slots, for a command that holds one and waits."""
        return replace(self, slots=nullcontext())

    def while_running(self, block: AbstractContextManager[object]) -> "Sandbox":
        """Enter a block once the next command has its slot, and leave it when the command ends."""
        return replace(self, slots=_nested(self.slots, block))

    def started(self, command: Sequence[str]) -> AbstractContextManager[subprocess.Popen[bytes]]:
        """Run a command that ends when its input does, with a pipe to each of its streams."""
        return process.started(self._arguments(command, "/"))

    def enter(self, command: Sequence[str], *, cwd: str) -> int:
        """Run a command on the user's own terminal, and give its exit status."""
        return process.attach(self._arguments(command, cwd, "--new-session"))

    def run(
        self,
        command: Sequence[str],
        *,
        cwd: str = "/",
        timeout: float | None = None,
        output: process.Output | None = None,
    ) -> process.Finished:
        # --die-with-parent works only once the mounts are made. The tether covers the start.
        with self.slots:
            done = process.run_tethered(
                self._arguments(command, cwd), environment={}, timeout=timeout, output=output
            )
        if done.status == 1 and done.output.startswith("bwrap: ") and "execvp" not in done.output:
            if not _FORBIDDEN.search(done.output):
                raise MachineError(f"The sandbox could not be set up. {done.output.strip()}")
            raise MachineError(
                f"This machine does not allow the sandbox. {done.output.strip()}",
                fix="rocsmith needs unprivileged user namespaces. On Ubuntu, run `sysctl -w "
                "kernel.apparmor_restrict_unprivileged_userns=0`. In Docker, pass --security-opt "
                "with seccomp=unconfined, apparmor=unconfined and systempaths=unconfined.",
            )
        return done

    def _arguments(self, command: Sequence[str], cwd: str, *options: str) -> list[str]:
        mounts = sorted(self.tree.mounts.items())
        arguments = [
            *self.bubblewrap,
            *("--unshare-all", "--unshare-user", "--die-with-parent", *options),
            *("--uid", str(self.user), "--gid", str(self.user), "--hostname", "rocsmith"),
            *self._tree_arguments(),
            *("--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp", "--dir", HOME),
            *(word for point, host in mounts for word in ("--ro-bind", str(host), point)),
            *self.binds,
            *(() if self.writable else ("--remount-ro", "/")),
            *("--chdir", cwd),
            *(word for name in process.SHELL_VARIABLES for word in ("--unsetenv", name)),
        ]
        for name, value in {**_ENVIRONMENT, **self.environment}.items():
            arguments += ["--setenv", name, value]
        return [*arguments, "--", *command]

    def _tree_arguments(self) -> list[str]:
        if self.writable:
            return ["--bind", str(self.tree.top), "/"]
        # Mount each entry on its own, so that new mount points need no write to the tree.
        arguments = []
        for name in self.tree.names("/"):
            entry = self.tree.top / name
            if name in PRIVATE or f"/{name}" in self.tree.mounts:
                continue
            if entry.is_symlink():
                arguments += ["--symlink", str(entry.readlink()), f"/{name}"]
            else:
                arguments += ["--ro-bind-try", str(entry), f"/{name}"]
        return arguments


@contextmanager
def _nested(
    outer: AbstractContextManager[object], inner: AbstractContextManager[object]
) -> Iterator[None]:
    with outer, inner:
        yield
