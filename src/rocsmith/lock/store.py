"""Downloads, addressed by sha256. A file is verified before it enters and when it is used."""

import hashlib
import re
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import requests

from rocsmith import progress
from rocsmith.cache import sha256
from rocsmith.errors import MachineError
from rocsmith.lock.mirrors import Mirrors
from rocsmith.lock.model import File, Index

CONNECTIONS = 6
ATTEMPTS = 4
BLOCK = 1 << 18
MAX_UNPINNED_BYTES = 1 << 24


class _UnavailableError(Exception):
    """This address did not give the file."""

    def __init__(self, reason: str, *, retry: bool) -> None:
        super().__init__(reason)
        self.retry = retry


@dataclass(frozen=True)
class Store:
    folder: Path
    mirrors: Mirrors
    offline: bool = False
    stall_seconds: float = 60
    pause_seconds: float = 1

    def path(self, file: File) -> Path:
        return self.folder / file.sha256

    def fetch(self, files: Iterable[File], indexes: Mapping[str, Index]) -> None:
        """Download the files that are not here yet."""
        missing = {file.sha256: file for file in files if not self.path(file).exists()}
        if not missing:
            return
        largest_first = sorted(missing.values(), key=lambda file: -file.size)
        total = sum(file.size for file in largest_first)
        stop = threading.Event()
        with (
            progress.step(f"Download {len(missing)} files", total_bytes=total) as advance,
            ThreadPoolExecutor(CONNECTIONS) as pool,
        ):

            def download(file: File) -> None:
                self._download(file.path, indexes[file.suite].moment, file, advance, stop)

            try:
                list(pool.map(download, largest_first))
            finally:
                stop.set()

    def verified(self, file: File, date: datetime | None) -> Path:
        """The path of a file whose content has just been checked. A damaged one is replaced."""
        path = self.path(file)
        if not path.exists() or sha256(path) != file.sha256:
            self._download(file.path, date, file, lambda _count: None, threading.Event())
        return path

    def latest(self, suite: str, path: str) -> File:
        """Download a small file whose hash is not known yet."""
        stored = self._download(path, None, None, lambda _count: None, threading.Event())
        return File(suite=suite, path=path, size=stored.stat().st_size, sha256=stored.name)

    def _download(
        self,
        path: str,
        date: datetime | None,
        wanted: File | None,
        advance: progress.Advance,
        stop: threading.Event,
    ) -> Path:
        if self.offline:
            state = "damaged in" if wanted and self.path(wanted).exists() else "not in"
            raise MachineError(
                f"{path} is {state} the store, and --offline forbids downloads.",
                fix="Run `rocsmith fetch` once with a network.",
            )
        reasons = []
        for url in self.mirrors.urls(path, date):
            for attempt in range(1, ATTEMPTS + 1):
                try:
                    return self._receive(url, wanted, advance, stop)
                except _UnavailableError as error:
                    if attempt == ATTEMPTS or not error.retry or stop.is_set():
                        reasons.append(f"\n  {re.sub(r'//[^/]*@', '//', url)}: {error}")
                        break
                time.sleep(self.pause_seconds * 2 ** (attempt - 1))
        raise MachineError(
            f"Cannot download {path}:{''.join(reasons) or ' there is no mirror to ask.'}",
            fix="Check the network, or name a Debian mirror with --mirror.",
        )

    def _receive(
        self, url: str, wanted: File | None, advance: progress.Advance, stop: threading.Event
    ) -> Path:
        limit = wanted.size if wanted else MAX_UNPINNED_BYTES
        hashed, size = hashlib.sha256(), 0
        self.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=self.folder) as folder:
            partial = Path(folder, "download")
            try:
                with partial.open("wb") as file:
                    for block in () if stop.is_set() else self._blocks(url):
                        file.write(block)
                        hashed.update(block)
                        size += len(block)
                        advance(len(block))
                        if size > limit or stop.is_set():
                            raise _UnavailableError(f"more than {limit} bytes", retry=False)
                if wanted and hashed.hexdigest() != wanted.sha256:
                    reason = f"sha256 {hashed.hexdigest()}, but the lock has {wanted.sha256}"
                    raise _UnavailableError(reason, retry=True)
            except _UnavailableError:
                advance(-size)
                raise
            partial.chmod(0o444)
            return partial.replace(self.folder / hashed.hexdigest())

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


def _root_cause(error: BaseException) -> str:
    while inner := error.__cause__ or error.__context__:
        error = inner
    return str(error) or type(error).__name__
