"""From the cache to the output folder. A file that has not changed is not read again."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from rocsmith.cache import digest, replacing, sha256
from rocsmith.pipeline.result import Artifact
from rocsmith.roots.machine import Machine

_WORTH_A_NOTE = 1 << 24


@dataclass(frozen=True)
class Made:
    artifact: Artifact
    path: Path

    @classmethod
    def of(cls, machine: Machine, kind: str, path: Path) -> "Made":
        return cls(Artifact(path.name, kind, _hash(machine, path), path.stat().st_size), path)


def deliver(machine: Machine, made: Made, out: Path) -> None:
    path = out / made.artifact.path
    if not (path.is_file() and _hash(machine, path) == made.artifact.sha256):
        with replacing(path) as partial:
            shutil.copyfile(made.path, partial)
        _hash(machine, path, lambda _: made.artifact.sha256)


def _hash(machine: Machine, path: Path, work_out: Callable[[Path], str] = sha256) -> str:
    """No write leaves a file's ctime as it was."""
    status = path.stat()
    if status.st_size < _WORTH_A_NOTE:
        return work_out(path)
    key = digest(str(path.resolve()), status.st_ino, status.st_size, status.st_ctime_ns)
    return machine.noted_hash(key, lambda: work_out(path))
