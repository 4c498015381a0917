"""An HTTP client that limits its connections, resumes by ranges, and obeys Retry-After."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import requests
import urllib3

from rocsmith.lock.addresses import origin

BLOCK = 1 << 18
SNAPSHOT_CONNECTIONS = 2
LONGEST_WAIT_SECONDS = 600
AGENT = f"rocsmith/{version('rocsmith')}"


class UnavailableError(Exception):
    """This address did not give the file."""

    def __init__(
        self,
        reason: str,
        *,
        retry: bool,
        is_throttled: bool = False,
        is_absent: bool = False,
        is_forbidden: bool = False,
    ) -> None:
        super().__init__(reason)
        self.retry, self.is_throttled = retry, is_throttled
        self.is_absent, self.is_forbidden = is_absent, is_forbidden


@dataclass(frozen=True)
class Transfer:
    start: int
    """Where in the file the blocks begin. A server may ignore a range."""
    blocks: Iterator[bytes]


class Client:
    """An HTTP client for all threads, so that all obey a pause that one was asked for."""

    def __init__(self, snapshot: str | None, stall_seconds: float) -> None:
        self._snapshot, self._stall_seconds = snapshot, stall_seconds
        self._to_snapshot = threading.Semaphore(SNAPSHOT_CONNECTIONS)
        self._quiet_until: dict[str, float] = {}
        self._session = requests.Session()
        self._session.headers.update({"User-Agent": AGENT, "Accept-Encoding": "identity"})

    def seconds_to_wait(self, url: str) -> float:
        return max(self._quiet_until.get(origin(url), 0) - time.monotonic(), 0)

    @contextmanager
    def get(self, url: str, start: int, stop: threading.Event) -> Iterator[Transfer]:
        """Yield a transfer of a URL from the offset `start`, after any pause that is due."""
        if url.startswith("file:"):
            if not (path := Path(url2pathname(urlsplit(url).path))).is_file():
                raise UnavailableError("no such file", retry=False, is_absent=True)
            with path.open("rb") as file:
                yield Transfer(0, iter(lambda: file.read(BLOCK), b""))
            return
        is_snapshot = self._snapshot and url.startswith(self._snapshot)
        with self._to_snapshot if is_snapshot else nullcontext():
            while (seconds := self.seconds_to_wait(url)) and not stop.wait(seconds):
                pass
            if stop.is_set():
                raise UnavailableError("stopped", retry=False)
            asked = {"Range": f"bytes={start}-"} if start else {}
            try:
                with self._session.get(
                    url, headers=asked, stream=True, timeout=self._stall_seconds
                ) as reply:
                    yield self._transfer(url, reply, start)
            except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
                raise UnavailableError(_root_cause(error), retry=True) from None
            except ValueError:
                raise UnavailableError("the address is not valid", retry=False) from None

    def _transfer(self, url: str, reply: requests.Response, start: int) -> Transfer:
        status = reply.status_code
        if reply.ok:
            # read1 gives every byte that has arrived before it reports a broken connection.
            blocks = iter(lambda: reply.raw.read1(BLOCK, decode_content=True), b"")
            return Transfer(start if status == 206 else 0, blocks)
        if status == 416 and start:
            raise UnavailableError("its file is shorter than the locked one", retry=False)
        next(reply.iter_content(BLOCK), None)  # A connection is reused once its reply is read.
        seconds = _retry_after(reply.headers.get("Retry-After", ""))
        if status in {429, 503} and seconds is not None:
            if seconds > LONGEST_WAIT_SECONDS:
                raise UnavailableError(f"HTTP {status}, for {seconds:.0f} s", retry=False)
            pause = max(seconds, self.seconds_to_wait(url))
            self._quiet_until[origin(url)] = time.monotonic() + pause
            raise UnavailableError(f"HTTP {status}", retry=True, is_throttled=True)
        retry = status >= 500 or status in {408, 429}
        raise UnavailableError(
            f"HTTP {status}", retry=retry, is_absent=status == 404, is_forbidden=status == 403
        )


def _retry_after(value: str) -> float | None:
    with suppress(ValueError):
        return max(int(value), 0)
    with suppress(ValueError):
        return max(parsedate_to_datetime(value).timestamp() - time.time(), 0)
    return None


def _root_cause(error: BaseException) -> str:
    """Describe the innermost error. Only the system's text is shown: others may quote a secret."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    return str(error) if type(error) in {OSError, TimeoutError} else type(error).__name__
