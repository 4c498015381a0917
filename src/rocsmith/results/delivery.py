"""An artifact on its way to the output folder. The hashes of large files are cached."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from rocsmith.engine.cache import ResultCache
from rocsmith.formats.tree import is_regular
from rocsmith.hashing import sha256
from rocsmith.results.sections import Artifact

_MEMOISED_BYTES = 1 << 24


@dataclass(frozen=True)
class OutputFile:
    artifact: Artifact
    path: Path

    @classmethod
    def of(cls, cache: ResultCache, kind: str, path: Path) -> Self:
        return cls(Artifact(path.name, kind, _hash(cache, path), path.stat().st_size), path)

    def is_at(self, cache: ResultCache, path: Path) -> bool:
        """Return whether `path` has this file's content already."""
        return is_regular(path) and _hash(cache, path) == self.artifact.sha256


@dataclass(frozen=True)
class _FileState:
    path: Path

    def key_material(self) -> object:
        status = self.path.stat()
        return str(self.path.resolve()), status.st_ino, status.st_size, status.st_ctime_ns


def _hash(cache: ResultCache, path: Path) -> str:
    """Return a file's sha256. That of a large file is memoised by inode, size and ctime."""
    if path.stat().st_size < _MEMOISED_BYTES:
        return sha256(path)
    return (cache.result("deliveries", _write_hash, _FileState(path)) / "sha256").read_text()


def _write_hash(folder: Path, file: _FileState) -> None:
    (folder / "sha256").write_text(sha256(file.path))
