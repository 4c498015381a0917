"""The sandbox in which the packaging tools run.

Its paths are always the same, because the tools record them in the packages.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from rocsmith.engine.cache import ResultCache
from rocsmith.errors import BuildError
from rocsmith.formats.tree import differences, make_folders
from rocsmith.subjects.sandbox import Sandbox
from rocsmith.subjects.sandboxes import Sandboxes

TOOLS = "packaging"
"""The root of the toolbox that has them."""


@dataclass(frozen=True)
class Packer:
    """A sandbox that shows the scratch folder `folder` as /job, and `out` as /out."""

    sandbox: Sandbox
    folder: Path
    out: Path
    epoch: int

    @property
    def sources(self) -> Path:
        """The folder for the files that a spec or a PKGBUILD lists as its sources."""
        return self.folder / "sources"

    def run(self, what: str, *command: str) -> str:
        return self.sandbox.run(command, cwd="/job").check(what)

    def check_install(self, name: str, command: Sequence[str]) -> None:
        """Install a package into /job/installed, and require exactly the files of /job/tree.

        Only the .debs are tested, so this is what shows that another format has the same files.
        """
        for folder in ("installed", "db"):
            (self.folder / folder).mkdir()
        replace(self.sandbox, user=0).run(command, cwd="/job").check(f"Installing {name}")
        if path := next(differences(self.folder / "tree", self.folder / "installed"), None):
            raise BuildError(f"{name} does not install /{path} as it was staged.")


@contextmanager
def job(cache: ResultCache, sandboxes: Sandboxes, *, epoch: int, out: Path) -> Iterator[Packer]:
    # A namespace with one user cannot change a file's owner, so fakeroot must not try to.
    variables = {"SOURCE_DATE_EPOCH": str(epoch), "FAKEROOTDONTTRYCHOWN": "1"}
    sandbox = sandboxes.tool(TOOLS).setting(variables).bind(out, "/out", writable=True)
    with cache.scratch() as folder:
        yield Packer(sandbox.bind(folder, "/job", writable=True), folder, out, epoch)


def write_files(folder: Path, files: Mapping[str, str | bytes]) -> None:
    """Write files, given by their paths below a folder, with the mode 644."""
    for name, content in files.items():
        file = folder / name
        make_folders(file.parent)
        file.unlink(missing_ok=True)  # It may be a hard link into the cache.
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        file.chmod(0o644)
