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
    def download(self, kind: str, key: str, file: Path) -> bool:
        """Write a result to `file`. Return False if the remote has no sound copy."""

    def wants(self, kind: str, key: str) -> bool: ...

    def upload(self, kind: str, key: str, file: Path) -> None: ...


def pack(folder: Path, file: Path) -> None:
    with zstandard.open(file, "wb", zstandard.ZstdCompressor(1)) as stream, Tar(stream, 0) as tar:
        tar.tree(folder)


@dataclass(frozen=True)
class ShardFiles:
    """The files of `release --shard` as a cache. A shard keeps only its targets' results."""

    sources: Sequence[Path] = ()
    destination: Path | None = None
    written: set[Path] = field(default_factory=set)

    def download(self, kind: str, key: str, file: Path) -> bool:
        found = next((path for path in self.sources if path.name == _name(kind, key)), None)
        return bool(found and shutil.copyfile(found, file))

    def wants(self, kind: str, key: str) -> bool:
        if not self.destination or kind not in {"target-builds", "kernels", "tests"}:
            return False
        return self.destination / _name(kind, key) not in self.written

    def upload(self, kind: str, key: str, file: Path) -> None:
        assert self.destination
        with replacing(path := self.destination / _name(kind, key)) as partial:
            shutil.copyfile(file, partial)
        self.written.add(path)


def _name(kind: str, key: str) -> str:
    return f"{kind}-{key}{ENDING}"
