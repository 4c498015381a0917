"""A Conan remote as a cache. A result is the one exported file of rocsmith-KIND/KEY."""

import queue
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rocsmith import progress
from rocsmith.engine.conan_client import LOGIN, ConanClient, LoginRefusedError, check_address
from rocsmith.engine.remotes import ENDING
from rocsmith.errors import MachineError
from rocsmith.formats.tree import share
from rocsmith.hashing import digest, sha256
from rocsmith.lock.addresses import origin

_CONANFILE = f'from conan import ConanFile\n\nclass Result(ConanFile):\n    exports = "*{ENDING}"\n'


class ConanRemote:
    """Implements `RemoteCache`. Conan starts at the first look-up, and stays until `close`."""

    def __init__(self, url: str, scratch: Path, *, always_ask: bool = False) -> None:
        """With `always_ask`, what an earlier command has seen in the remote is not relied on."""
        check_address("--remote", url)
        self.name = None if always_ask else digest(url)
        self._url, self._scratch = url, scratch
        self._has: dict[str, bool] = {}
        self._is_read_only = False
        self._idle: queue.SimpleQueue[ConanClient] = queue.SimpleQueue()

    def download(self, kind: str, key: str, file: Path) -> bool:
        reference = _reference(kind, key)
        self._has[reference] = False
        if not (revision := self._latest(reference)):
            return False
        with tempfile.TemporaryDirectory(dir=file.parent) as folder:
            try:
                with self._client() as conan:
                    conan.download(revision, Path(folder))
            except MachineError:
                # If the remote still answers, the result is damaged, or was only half uploaded.
                self._latest(reference)
                return False
            found = next(Path(folder).glob(f"*{ENDING}"), None)
            if found and found.name == sha256(found) + ENDING:
                found.rename(file)
                self._has[reference] = True
        return self._has[reference]

    def wants(self, kind: str, key: str) -> bool:
        if self._is_read_only:
            return False
        if (reference := _reference(kind, key)) not in self._has:
            self._has[reference] = bool(self._latest(reference))
        return not self._has[reference]

    def upload(self, kind: str, key: str, file: Path) -> None:
        reference = _reference(kind, key)
        with tempfile.TemporaryDirectory(dir=file.parent) as folder:
            (conanfile := Path(folder, "conanfile.py")).write_text(_CONANFILE)
            share(file, Path(folder, f"{sha256(file)}{ENDING}"))
            try:
                with progress.step(f"Upload {reference}"), self._client() as conan:
                    conan.export(conanfile, name=f"rocsmith-{kind}", version=key)
                    conan.upload(force=True)
                self._has[reference] = True
            except LoginRefusedError:
                was_known, self._is_read_only = self._is_read_only, True
                if not was_known:
                    server = origin(self._url)
                    progress.note(f"{server} refuses uploads, so it is only read. {LOGIN}")

    def is_known_to_have(self, kind: str, key: str) -> bool:
        return self._has.get(_reference(kind, key), False)

    def close(self) -> None:
        with suppress(queue.Empty):
            while True:
                self._idle.get_nowait().close()

    def _latest(self, reference: str) -> str | None:
        with self._client() as conan:
            return conan.latest(reference)

    @contextmanager
    def _client(self) -> Iterator[ConanClient]:
        """Lend an idle client, or a new one while all are busy. One that fails is not reused."""
        try:
            conan = self._idle.get_nowait()
        except queue.Empty:
            # Results are compressed already.
            conan = ConanClient(self._url, self._scratch, compression=0)
        try:
            yield conan
        except BaseException:
            conan.close()
            raise
        self._idle.put(conan)


def _reference(kind: str, key: str) -> str:
    return f"rocsmith-{kind}/{key}"
