"""The sandbox of the packaging tools, which put the paths that they see into what they make."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from rocsmith.engine.cache import ResultCache
from rocsmith.errors import BuildError
from rocsmith.formats.tree import differences
from rocsmith.subjects.sandbox import Sandbox
from rocsmith.subjects.sandboxes import Sandboxes


@dataclass(frozen=True)
class Packer:
    """A sandbox with the packaging tools.

    It shows `folder` as /job, and writes packages to /out.
    """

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
def job(cache: ResultCache, sandboxes: Sandboxes, epoch: int, out: Path) -> Iterator[Packer]:
    # A namespace with one user cannot give files away, so fakeroot must not try to.
    variables = {"SOURCE_DATE_EPOCH": str(epoch), "FAKEROOTDONTTRYCHOWN": "1"}
    sandbox = sandboxes.tool("packaging").setting(variables).bind(out, "/out", writable=True)
    with cache.scratch() as folder:
        yield Packer(sandbox.bind(folder, "/job", writable=True), folder)
