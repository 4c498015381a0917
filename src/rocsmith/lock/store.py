"""Downloads, addressed by sha256. A file is verified before it enters and when it is used."""

import hashlib
import re
import shutil
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import IO
from urllib.parse import urlsplit
from urllib.request import url2pathname

import requests

from rocsmith import progress
from rocsmith.cancelling import on_interrupt, threads
from rocsmith.errors import MachineError
from rocsmith.hashing import sha256
from rocsmith.lock import git
from rocsmith.lock.mirrors import Mirrors
from rocsmith.lock.model import File, Index, Upstream

CONNECTIONS = 6
ATTEMPTS = 4
BLOCK = 1 << 18
MAX_UNPINNED_BYTES = 1 << 24
MAX_ARCHIVE_BYTES = 16 << 30


class _UnavailableError(Exception):
    """This address did not give the file."""

    def __init__(self, reason: str, *, retry: bool) -> None:
        super().__init__(reason)
        self.retry = retry


@dataclass(frozen=True)
class _Wanted:
    name: str
    urls: Sequence[str]
    sha256: str | None
    most_bytes: int
    fix: str = "Check the network, or name a Debian mirror with --mirror."


@dataclass(frozen=True)
class Store:
    folder: Path
    mirrors: Mirrors
    offline: bool = False
    stall_seconds: float = 60
    pause_seconds: float = 1

    def key_material(self) -> None:
        """A download is the same from every mirror."""

    def path(self, file: File | Upstream) -> Path:
        return self.folder / file.sha256

    def fetch(self, files: Iterable[File], indexes: Mapping[str, Index] | None = None) -> None:
        """Download the files that are missing. A file with no date needs its suite's index."""
        missing = {file.sha256: file for file in files if not self.path(file).exists()}
        if not missing:
            return
        largest_first = sorted(missing.values(), key=lambda file: -file.size)
        total = sum(file.size for file in largest_first)
        stop = threading.Event()
        with (
            progress.step(f"Download {len(missing)} files", total_bytes=total) as advance,
            threads(CONNECTIONS) as pool,
            on_interrupt(stop.set),
        ):

            def download(file: File) -> None:
                date = indexes[file.suite].moment if indexes else None
                self._download(self._of_debian(file, date), advance, stop)

            try:
                list(pool.map(download, largest_first))
            finally:
                stop.set()

    def verified(self, file: File, date: datetime | None = None) -> Path:
        """Return a file's path after checking its hash. A damaged file is downloaded again."""
        return (
            self.path(file)
            if self.has(file.sha256)
            else self._download(self._of_debian(file, date))
        )

    def has(self, hashed: str) -> bool:
        return (self.folder / hashed).exists() and sha256(self.folder / hashed) == hashed

    def add(self, content: IO[bytes]) -> Path:
        with self._partial() as partial:
            with partial.open("wb") as file:
                shutil.copyfileobj(content, file, BLOCK)
            return self._keep(partial, sha256(partial))

    def require_network(self, name: str, hashed: str | None) -> None:
        if self.offline:
            state = "damaged" if hashed and (self.folder / hashed).exists() else "not"
            raise MachineError(
                f"{name} is {state} in the store, and --offline forbids downloads.",
                fix="Run `rocsmith fetch` once with a network.",
            )

    def latest(self, suite: str, path: str) -> File:
        """Download a small file whose hash is not known yet."""
        wanted = _Wanted(path, self.mirrors.urls(path, None), None, MAX_UNPINNED_BYTES)
        stored = self._download(wanted)
        return File(suite=suite, path=path, size=stored.stat().st_size, sha256=stored.name)

    def upstream(self, pinned: Upstream) -> Path:
        """Like `verified`, for an upstream archive or a commit."""
        if self.has(pinned.sha256):
            return self.path(pinned)
        return self.obtain(pinned.url, pinned.commit, pinned.sha256)

    def obtain(self, url: str, commit: str | None, expected: str | None = None) -> Path:
        """Download an archive, or a commit as a tar of its files."""
        fix = "Check the network, and the source's address and hash in its recipe."
        wanted = _Wanted(_shown(url), [url], expected, MAX_ARCHIVE_BYTES, fix)
        self.require_network(wanted.name, wanted.sha256)
        with progress.step(f"Download {wanted.name}"):
            if commit is None:
                return self._download(wanted)
            with self._partial() as partial:
                git.export(url, commit, partial)
                if expected not in {None, found := sha256(partial)}:
                    differs = f"has the sha256 {found}, but the lock has {expected}"
                    raise MachineError(f"The tar of {commit} from {wanted.name} {differs}.")
                return self._keep(partial, found)

    def _of_debian(self, file: File, date: datetime | None) -> _Wanted:
        date = datetime.fromisoformat(file.date) if file.date else date
        return _Wanted(file.path, self.mirrors.urls(file.path, date), file.sha256, file.size)

    @contextmanager
    def _partial(self) -> Iterator[Path]:
        self.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=self.folder) as folder:
            yield Path(folder, "download")

    def _keep(self, partial: Path, hashed: str) -> Path:
        partial.chmod(0o444)
        return partial.replace(self.folder / hashed)

    def _download(
        self,
        wanted: _Wanted,
        advance: progress.Advance = lambda _count: None,
        stop: threading.Event | None = None,
    ) -> Path:
        self.require_network(wanted.name, wanted.sha256)
        stop = stop or threading.Event()
        reasons = []
        for url in wanted.urls:
            for attempt in range(1, ATTEMPTS + 1):
                try:
                    return self._receive(url, wanted, advance, stop)
                except _UnavailableError as error:
                    if attempt == ATTEMPTS or not error.retry or stop.is_set():
                        reasons.append(f"\n  {_shown(url)}: {error}")
                        break
                time.sleep(self.pause_seconds * 2 ** (attempt - 1))
        raise MachineError(
            f"Cannot download {wanted.name}:{''.join(reasons) or ' there is no mirror to ask.'}",
            fix=wanted.fix,
        )

    def _receive(
        self, url: str, wanted: _Wanted, advance: progress.Advance, stop: threading.Event
    ) -> Path:
        hashed, size, limit = hashlib.sha256(), 0, wanted.most_bytes
        with self._partial() as partial:
            try:
                with partial.open("wb") as file:
                    for block in () if stop.is_set() else self._blocks(url):
                        file.write(block)
                        hashed.update(block)
                        size += len(block)
                        advance(len(block))
                        if size > limit or stop.is_set():
                            raise _UnavailableError(f"more than {limit} bytes", retry=False)
                if wanted.sha256 not in {None, hashed.hexdigest()}:
                    reason = f"sha256 {hashed.hexdigest()}, but the lock has {wanted.sha256}"
                    raise _UnavailableError(reason, retry=True)
            except _UnavailableError:
                advance(-size)
                raise
            return self._keep(partial, hashed.hexdigest())

    def _blocks(self, url: str) -> Iterator[bytes]:
        if url.startswith("file:"):
            if not (path := Path(url2pathname(urlsplit(url).path))).is_file():
                raise _UnavailableError("no such file", retry=False)
            with path.open("rb") as file:
                yield from iter(lambda: file.read(BLOCK), b"")
            return
        try:
            plain = {"Accept-Encoding": "identity"}
            with requests.get(url, headers=plain, stream=True, timeout=self.stall_seconds) as reply:
                if not reply.ok:
                    passing = reply.status_code >= 500 or reply.status_code in {408, 429}
                    raise _UnavailableError(f"HTTP {reply.status_code}", retry=passing)
                yield from reply.iter_content(BLOCK)
        except requests.RequestException as error:
            raise _UnavailableError(_root_cause(error), retry=True) from None


def _shown(url: str) -> str:
    """Return an address without its password."""
    return re.sub(r"//[^/]*@", "//", url)


def _root_cause(error: BaseException) -> str:
    while inner := error.__cause__ or error.__context__:
        error = inner
    return str(error) or type(error).__name__
