"""Digests, and folders that are made once under the digest of their inputs."""

import functools
import hashlib
import json
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

PARTIAL = ".partial-rocsmith-"
"""How the folder starts that a file is written in. A process that is killed leaves it."""


def digest(*values: object) -> str:
    """A short key for JSON-like values. Mappings may come in any order."""
    text = json.dumps(values, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()[:20]


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@functools.cache
def code_digest(*parts: str) -> str:
    """A key for packages or files of rocsmith, so that results of other code are not reused."""
    top = Path(__file__).parent
    paths = [path for part in parts for path in (top / part, *sorted((top / part).rglob("*")))]
    sources = [
        path for path in paths if path.suffix in {".py", ".c", ".h", ".sh", ".yaml", ".html"}
    ]
    return digest({str(path.relative_to(top)): sha256(path) for path in sources})


def made_once(folder: Path, make: Callable[[Path], None]) -> Path:
    """`folder`, filled by `make` if it is not there. It appears whole or not at all.

    Other threads and processes that want the same folder wait for it.
    """
    if folder.is_dir():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f".{folder.name}.lock")):
        if not folder.is_dir():
            partial = folder.with_name(f".{folder.name}.partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            partial.chmod(0o755)
            try:
                make(partial)
                partial.rename(folder)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
    return folder


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary name that becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=PARTIAL, dir=path.parent) as folder:
        partial = Path(folder, path.name)
        yield partial
        partial.replace(path)
