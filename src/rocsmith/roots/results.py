"""The results of tasks, each in a folder of the cache under the digest of its inputs."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from rocsmith import progress
from rocsmith.cache import digest, made_once
from rocsmith.formats.archives import unpack_tar
from rocsmith.roots.home import in_use
from rocsmith.roots.shelf import Shelf, pack

Kind = Literal[
    "bases",
    "conan",
    "debs",
    "deliveries",
    "device",
    "failed-build",
    "images",
    "installed",
    "kernels",
    "last-builds",
    "layers",
    "links",
    "packages",
    "repositories",
    "roots",
    "subjects",
    "tests",
    "texts",
    "trees",
]
"""The folders of the cache."""

_WORTH_SHARING = {"kernels", "layers", "packages", "tests"}


@dataclass(frozen=True)
class Results:
    home: Path
    shelves: tuple[Shelf, ...] = field(default=(), kw_only=True)

    def cached(self, kind: Kind, key: str, make: Callable[[Path], None]) -> Path:
        """The folder of a task's result. `key` must digest all of the task's inputs."""
        if kind not in _WORTH_SHARING:
            return made_once(self.cache(kind) / key, make)

        def take_or_make(folder: Path) -> None:
            if not self.unshelve(kind, key, folder):
                make(folder)

        self.shelve(kind, key, folder := made_once(self.cache(kind) / key, take_or_make))
        return folder

    def unshelve(self, kind: str, key: str, folder: Path) -> bool:
        for each in self.shelves:
            with self.scratch() as scratch:
                if each.take(kind, key, scratch / "result"):
                    with progress.step(f"Take {kind} {key}"):
                        unpack_tar(scratch / "result", folder)
                    return True
        return False

    def shelve(self, kind: str, key: str, folder: Path) -> None:
        if wanting := [each for each in self.shelves if each.wants(kind, key)]:
            with self.scratch() as scratch:
                pack(folder, scratch / "result")
                for each in wanting:
                    each.put(kind, key, scratch / "result")

    def cache(self, kind: Kind) -> Path:
        return self.home / "cache" / kind

    def cached_text(self, name: str, text: str) -> Path:
        def make(folder: Path) -> None:
            (folder / name).write_text(text, encoding="utf-8")

        return self.cached("texts", digest(name, text), make) / name

    def noted_hash(self, key: str, work_out: Callable[[], str]) -> str:
        """A file's hash, which takes far longer to work out than to look up."""

        def make(folder: Path) -> None:
            (folder / "sha256").write_text(work_out())

        return (self.cached("deliveries", key, make) / "sha256").read_text()

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A temporary folder that can share files with the cache."""
        (self.home / "tmp").mkdir(parents=True, exist_ok=True)
        with (
            in_use(self.home),
            tempfile.TemporaryDirectory(prefix="rocsmith-", dir=self.home / "tmp") as folder,
        ):
            yield Path(folder)
