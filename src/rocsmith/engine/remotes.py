"""Remote caches, through which machines that share no disk exchange results by key."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import zstandard

from rocsmith.atomic import replacing
from rocsmith.formats.tars import Tar

ENDING = ".tar.zst"


class RemoteCache(Protocol):
    @property
    def name(self) -> str | None:
        """What the local cache notes this remote's results under. None has it keep no notes."""

    def download(self, kind: str, key: str, file: Path) -> bool:
        """Write a result to `file`. Return False if the remote has no sound copy."""

    def wants(self, kind: str, key: str) -> bool:
        """Whether the remote lacks a result, and would take it."""

    def upload(self, kind: str, key: str, file: Path) -> None: ...

    def is_known_to_have(self, kind: str, key: str) -> bool:
        """Whether an earlier call has found a result in the remote, or has put it there."""

    def close(self) -> None:
        """End the processes that calls have started."""


def pack(folder: Path, file: Path) -> None:
    with zstandard.open(file, "wb", zstandard.ZstdCompressor(1)) as stream, Tar(stream, 0) as tar:
        tar.tree(folder)


@dataclass(frozen=True)
class ShardFiles:
    """The files of `release --shard` as a cache. A shard keeps only its targets' results.

    It has their staged files and not the compiled ones, as `merge` needs the same rocsmith anyway.
    """

    sources: Sequence[Path] = ()
    destination: Path | None = None
    written: set[Path] = field(default_factory=set)
    name: None = None

    def download(self, kind: str, key: str, file: Path) -> bool:
        found = next((path for path in self.sources if path.name == _name(kind, key)), None)
        return bool(found and shutil.copyfile(found, file))

    def wants(self, kind: str, key: str) -> bool:
        is_kept = kind in {"target-builds", "kernels", "tests"}
        return bool(self.destination) and is_kept and not self.is_known_to_have(kind, key)

    def upload(self, kind: str, key: str, file: Path) -> None:
        assert self.destination
        with replacing(path := self.destination / _name(kind, key)) as partial:
            shutil.copyfile(file, partial)
        self.written.add(path)

    def is_known_to_have(self, kind: str, key: str) -> bool:
        return self.destination is not None and self.destination / _name(kind, key) in self.written

    def close(self) -> None:
        pass


def _name(kind: str, key: str) -> str:
    return f"{kind}-{key}{ENDING}"
