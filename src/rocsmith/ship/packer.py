"""The sandbox of the packaging tools, which put the paths that they see into what they make."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from rocsmith.cache import code_digest
from rocsmith.errors import BuildError
from rocsmith.formats.tree import differences
from rocsmith.lock.model import Lock
from rocsmith.roots.machine import Machine
from rocsmith.roots.sandbox import Sandbox
from rocsmith.spec.stack import Release

_SHARED_CODE = (
    *("ship/bundle.py", "ship/depends.py", "ship/packer.py"),
    *("ship/distributions.py", "ship/distributions.yaml"),
)


@dataclass(frozen=True)
class Job:
    """`folder` is /job, and the result goes into /out."""

    sandbox: Sandbox
    folder: Path

    def run(self, what: str, *command: str) -> str:
        return self.sandbox.run(command, cwd="/job").check(what)

    def check_install(self, name: str, *command: str) -> None:
        """The real package manager must install exactly the files in tree/, which are tested."""
        for folder in ("installed", "db"):
            (self.folder / folder).mkdir()
        replace(self.sandbox, user=0).run(command, cwd="/job").check(f"Installing {name}")
        if path := next(differences(self.folder / "tree", self.folder / "installed"), None):
            raise BuildError(f"{name} does not install /{path} as it was staged.")


@contextmanager
def job(machine: Machine, lock: Lock, out: Path) -> Iterator[Job]:
    # A namespace with one user cannot give files away, so fakeroot must not try to.
    variables = {"SOURCE_DATE_EPOCH": str(lock.epoch), "FAKEROOTDONTTRYCHOWN": "1"}
    sandbox = machine.tool("packaging").setting(variables).bind(out, "/out", writable=True)
    with machine.scratch() as folder:
        yield Job(sandbox.bind(folder, "/job", writable=True), folder)


def identity(machine: Machine, lock: Lock, release: Release, *code: str) -> tuple[object, ...]:
    """What decides a package, apart from its content."""
    fields = release.model_dump(include={"version", "revision", "maintainer", "homepage"})
    tools = machine.toolbox.root_digest("packaging")
    return fields, lock.epoch, tools, code_digest(*code, *_SHARED_CODE)
