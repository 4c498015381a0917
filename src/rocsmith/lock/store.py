"""Downloads, addressed by sha256. A file is verified before it enters and when it is used."""

import os
import shutil
import tempfile
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import IO
from urllib.parse import quote

from filelock import FileLock

from rocsmith import progress
from rocsmith.cancelling import on_interrupt, threads
from rocsmith.errors import MachineError
from rocsmith.hashing import sha256
from rocsmith.lock import git
from rocsmith.lock.addresses import origin, without_login
from rocsmith.lock.mirrors import Mirrors
from rocsmith.lock.model import File, Index, Prefix
from rocsmith.lock.pinned_sources import Upstream
from rocsmith.lock.transfers import BLOCK, Client, UnavailableError

CONNECTIONS = 6
ATTEMPTS = 4
MOST_PAUSES = 20
UNFINISHED = ".unfinished-"
_NOTED_SECONDS = 10
_NO_MIRROR = (
    "No Debian mirror is set, so downloads come from Debian's snapshot archive, which is slow and "
    "limits its users. Name a mirror with --mirror or ROCSMITH_MIRROR."
)
MAX_UNPINNED_BYTES = 1 << 24
MAX_ARCHIVE_BYTES = 16 << 30


class AbsentError(MachineError):
    """A download has failed, and a server has answered that there is no such file."""


@dataclass(frozen=True)
class _Wanted:
    name: str
    urls: Sequence[str]
    sha256: str | None
    most_bytes: int
    fix: str = "Check the network, or name a Debian mirror with --mirror."
    hides_absence: bool = False
    """Whether HTTP 403 may mean that there is no such file, as it does from an S3 bucket."""


@dataclass(frozen=True)
class Store:
    folder: Path
    mirrors: Mirrors
    offline: bool = False
    stall_seconds: float = 60
    pause_seconds: float = 1
    _clients: list[Client] = field(default_factory=list, init=False, compare=False)
    _starting: threading.Lock = field(default_factory=threading.Lock, init=False, compare=False)

    def key_material(self) -> None:
        """Add nothing to cache keys: a download is the same from every mirror."""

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
                index = indexes.get(file.suite) if indexes else None
                self._download(self._wanted(file, index.moment if index else None), advance, stop)

            try:
                list(pool.map(download, largest_first))
            finally:
                stop.set()

    def verified(self, file: File, date: datetime | None = None) -> Path:
        """Return a file's path after checking its hash. A damaged file is downloaded again."""
        return (
            self.path(file) if self.has(file.sha256) else self._download(self._wanted(file, date))
        )

    def has(self, hashed: str) -> bool:
        """Return whether the store has an undamaged file with this sha256."""
        return (self.folder / hashed).exists() and sha256(self.folder / hashed) == hashed

    def add(self, content: IO[bytes]) -> Path:
        """Copy a stream into the store, and return its path."""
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

    def latest(self, suite: str, path: str, archive: str | None = None) -> File:
        """Download a small file whose hash is not known yet, from Debian or another archive."""
        if archive:
            url = f"{archive}/{quote(path)}"
            fix = f'Check the network, and the "url" of {suite}. A login goes into ~/.netrc.'
            wanted = _Wanted(url, [url], None, MAX_UNPINNED_BYTES, fix, hides_absence=True)
        else:
            wanted = _Wanted(path, self.mirrors.urls(path, None), None, MAX_UNPINNED_BYTES)
        stored = self._download(wanted)
        size = stored.stat().st_size
        return File(suite=suite, path=path, size=size, sha256=stored.name, archive=archive)

    def upstream(self, pinned: Upstream) -> Path:
        """Like `verified`, for an upstream archive or a commit."""
        if self.has(pinned.sha256):
            return self.path(pinned)
        return self.obtain(pinned.url, pinned.commit, pinned.sha256)

    def obtain(self, url: str, commit: str | None, expected: str | None = None) -> Path:
        """Download an archive, or a commit as a tar of its files."""
        fix = "Check the network, and the address and the hash in the recipe or the stack."
        wanted = _Wanted(
            without_login(url), [url], sha256=expected, most_bytes=MAX_ARCHIVE_BYTES, fix=fix
        )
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

    def _wanted(self, file: File, date: datetime | None) -> _Wanted:
        if file.archive or isinstance(file, Prefix):
            update = f"rocsmith lock --update {file.suite}".strip()
            fix = (
                "Check the network, and any login in ~/.netrc. If the file has been replaced or "
                f"removed, `{update}` takes today's, and `rocsmith fetch --import` an exported one."
            )
            urls = [file.address] if file.address else []
            name = file.address or file.path
            return _Wanted(name, urls, file.sha256, file.size, fix, hides_absence=True)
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
        stop, reasons, is_absent = stop or threading.Event(), [], False
        with self._unfinished(wanted) as partial:
            if wanted.sha256 and self.has(wanted.sha256):  # Another process has just fetched it.
                advance(wanted.most_bytes)
                return self.folder / wanted.sha256
            advance(partial.stat().st_size)
            for url in wanted.urls:
                try:
                    return self._persist(url, wanted, partial, advance, stop)
                except UnavailableError as error:
                    reasons.append(f"\n  {origin(url)}: {error}")
                    is_absent |= error.is_absent or (error.is_forbidden and wanted.hides_absence)
        raise (AbsentError if is_absent else MachineError)(
            f"Cannot download {wanted.name}:{''.join(reasons) or ' there is no mirror to ask.'}",
            fix=wanted.fix,
        )

    @contextmanager
    def _unfinished(self, wanted: _Wanted) -> Iterator[Path]:
        """Yield the file to download into. With a known hash it is kept, for resuming."""
        if not wanted.sha256:
            with self._partial() as partial:
                partial.touch()
                yield partial
            return
        self.folder.mkdir(parents=True, exist_ok=True)
        partial = self.folder / f"{UNFINISHED}{wanted.sha256}"
        with FileLock(self.folder.with_name("locks") / wanted.sha256[:3]):
            partial.touch()
            try:
                yield partial
            finally:
                if partial.exists() and not partial.stat().st_size:
                    partial.unlink()

    def _persist(
        self,
        url: str,
        wanted: _Wanted,
        partial: Path,
        advance: progress.Advance,
        stop: threading.Event,
    ) -> Path:
        """Download from one URL, with retries.

        An attempt does not count as a failure if it got further, or if the server asked for a
        pause.
        """
        failures = pauses = furthest = 0
        while True:
            try:
                return self._receive(url, wanted, partial, advance, stop)
            except UnavailableError as error:
                size = partial.stat().st_size
                pauses += error.is_throttled
                failures += not (error.is_throttled or (wanted.sha256 and size > furthest))
                furthest = max(furthest, size)
                if (
                    failures == ATTEMPTS
                    or pauses == MOST_PAUSES
                    or not error.retry
                    or stop.is_set()
                ):
                    raise
                if not error.is_throttled:
                    stop.wait(self.pause_seconds * 2 ** max(failures - 1, 0))
                elif (seconds := self._client.seconds_to_wait(url)) > _NOTED_SECONDS:
                    progress.note(f"{origin(url)} asks for a pause of {seconds:.0f} s.")

    def _receive(
        self,
        url: str,
        wanted: _Wanted,
        partial: Path,
        advance: progress.Advance,
        stop: threading.Event,
    ) -> Path:
        def restart() -> None:
            advance(-partial.stat().st_size)
            os.truncate(partial, 0)

        size, limit = partial.stat().st_size, wanted.most_bytes
        if size and wanted.sha256 and sha256(partial) == wanted.sha256:
            return self._keep(partial, wanted.sha256)
        start = size if wanted.sha256 and size < limit else 0
        with self._client.get(url, start, stop) as transfer, partial.open("ab") as file:
            if not (size := transfer.start):
                restart()
            for block in transfer.blocks:
                size += file.write(block)
                advance(len(block))
                if size > limit or stop.is_set():
                    break
        if stop.is_set():
            raise UnavailableError("stopped", retry=False)
        if wanted.sha256 in {None, found := sha256(partial)} and size <= limit:
            return self._keep(partial, found)
        restart()
        if size > limit:
            raise UnavailableError(f"more than {limit} bytes", retry=False)
        raise UnavailableError(f"sha256 {found}, but the lock has {wanted.sha256}", retry=True)

    @property
    def _client(self) -> Client:
        with self._starting:
            if not self._clients:
                self._clients.append(Client(self.mirrors.snapshot, self.stall_seconds))
                if self.mirrors.snapshot and not self.mirrors.mirror:
                    progress.note(_NO_MIRROR)
        return self._clients[0]
