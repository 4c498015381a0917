"""The local cache. Each result is a folder named after its key, and is never changed."""

import functools
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Concatenate, Literal, ParamSpec

from rocsmith import progress
from rocsmith.atomic import made_once
from rocsmith.engine import eviction
from rocsmith.engine.home import in_use
from rocsmith.engine.keys import key_of
from rocsmith.engine.remotes import RemoteCache, pack
from rocsmith.formats.archives import unpack_tar

P = ParamSpec("P")
ResultKind = Literal[
    "bases",
    "builds",
    "compiled",
    "debs",
    "deliveries",
    "device",
    "images",
    "installed",
    "kernels",
    "layers",
    "links",
    "packages",
    "roots",
    "subjects",
    "target-builds",
    "tests",
    "texts",
    "trees",
    "workspaces",
]
"""The folders of the cache that hold results."""

_SHARED = {"builds", "compiled", "kernels", "layers", "packages", "target-builds", "tests"}
"""The kinds that are quicker to download from a remote cache than to make."""


@dataclass(frozen=True)
class ResultCache:
    home: Path
    remotes: tuple[RemoteCache, ...] = ()

    def key_material(self) -> None:
        """Where results are kept does not change them."""

    @functools.cached_property
    def top(self) -> Path:
        return self.home / "cache"

    def result(
        self,
        kind: ResultKind,
        producer: Callable[Concatenate[Path, P], None],
        *arguments: P.args,
        **keywords: P.kwargs,
    ) -> Path:
        """Return a folder filled by `producer(folder, *arguments)`, now or in an earlier run.

        The key covers every argument, and the producer's code with all that it imports.
        """
        key = key_of(producer, [arguments, keywords], self.top)
        return self.entry(kind, key, lambda folder: producer(folder, *arguments, **keywords))

    def entry(self, kind: str, key: str, make: Callable[[Path], None]) -> Path:
        """Like `result`, for a key that the caller or another machine has worked out."""
        remotes, folder = self.remotes if kind in _SHARED else (), self.top / kind / key

        def download_or_make(partial: Path) -> None:
            if not any(self._download(remote, kind, key, partial) for remote in remotes):
                make(partial)
                for remote in remotes:
                    if note := _upload_note(folder, remote):
                        note.unlink(missing_ok=True)
            eviction.note_size(folder, partial)

        made_once(folder, download_or_make)
        self.touch(kind, key)
        return folder

    def touch(self, kind: str, key: str) -> None:
        """Count a result as used, and upload it to the remotes that lack it, if it is here."""
        if not (folder := self.top / kind / key).is_dir():
            return
        eviction.note_use(folder)
        for remote in self.remotes if kind in _SHARED else ():
            if (note := _upload_note(folder, remote)) and note.exists():
                continue
            if remote.wants(kind, key):
                with self.scratch() as scratch:
                    pack(folder, scratch / "result")
                    remote.upload(kind, key, scratch / "result")
            if note and remote.is_known_to_have(kind, key):
                with suppress(OSError):  # A home may be read-only.
                    note.touch()

    def has_result(
        self, kind: ResultKind, producer: Callable[..., None], *arguments: object
    ) -> bool:
        return self.has(kind, key_of(producer, [arguments, {}], self.top))

    def has(self, kind: ResultKind, key: str) -> bool:
        return (self.top / kind / key).is_dir()

    def find(self, kind: ResultKind, key: str) -> Path | None:
        """Return a result's folder if it is on this machine. That does not count as a use."""
        return self.top / kind / key if self.has(kind, key) else None

    def keys(self, kind: ResultKind) -> list[str]:
        """Return the keys of the results of one kind that are on this machine."""
        return [path.name for path in (self.top / kind).glob("[!.]*")]

    def text_file(self, name: str, text: str) -> Path:
        return self.result("texts", _write_text, name, text) / name

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """Yield a temporary folder on the cache's file system, so that hard links work."""
        (self.home / "tmp").mkdir(parents=True, exist_ok=True)
        with (
            in_use(self.home),
            tempfile.TemporaryDirectory(prefix="rocsmith-", dir=self.home / "tmp") as folder,
        ):
            yield Path(folder)

    def _download(self, remote: RemoteCache, kind: str, key: str, folder: Path) -> bool:
        with self.scratch() as scratch:
            if found := remote.download(kind, key, scratch / "result"):
                with progress.step(f"Take {kind} {key}"):
                    unpack_tar(scratch / "result", folder)
        return found


def _upload_note(result: Path, remote: RemoteCache) -> Path | None:
    """Return the file that notes that a remote has a result, so a local hit need not ask."""
    return result.with_name(f".{result.name}.in-{remote.name}") if remote.name else None


def _write_text(folder: Path, name: str, text: str) -> None:
    (folder / name).write_text(text, encoding="utf-8")
