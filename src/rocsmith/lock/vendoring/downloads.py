"""Downloading a declared dependency into the store."""

import hashlib
import re
import shutil
import tempfile
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from rocsmith.errors import MachineError, UsageError
from rocsmith.formats.tars import write_tar
from rocsmith.lock import git
from rocsmith.lock.addresses import without_login
from rocsmith.lock.pinned_sources import Upstream
from rocsmith.lock.store import Store
from rocsmith.lock.vendoring.declarations import Declaration

_LOOPBACK = re.compile(r"\w+://(localhost|127(\.\d+){3}|\[::1\])(:\d+)?/")


class WrongHashError(UsageError):
    """An address serves other content than the project says."""


def local_path(url: str) -> str | None:
    """Return the path that an address names, if it is one of this machine."""
    if url.lower().startswith("file:"):
        return url2pathname(urlsplit(url).path)
    return None if re.match(r"[^/]+:", url) else url


def is_on_this_machine(url: str) -> bool:
    return local_path(url) is not None or bool(_LOOPBACK.match(url))


def download(declaration: Declaration, url: str, store: Store) -> Upstream:
    asked, path = declaration.asked, local_path(url)
    if path is not None and not path.startswith("/"):
        raise UsageError(f"Its address {url} is relative.")
    if asked.tag:
        store.require_network(url, None)
        commit = git.commit_of(url, asked.tag)
        tag = None if asked.tag == commit else asked.tag
        return Upstream(url=url, commit=commit, tag=tag, sha256=store.obtain(url, commit).name)
    if path and Path(path).is_dir():
        return Upstream(url=Path(path).as_uri(), sha256=_packed(Path(path), store).name)
    url = Path(path).as_uri() if path else url
    algorithm, _, expected = (asked.hash or "").lower().partition("=")
    if algorithm == "sha256" and store.has(expected):
        return Upstream(url=without_login(url), sha256=expected)
    stored = store.obtain(url, None)
    if asked.hash:
        if algorithm not in hashlib.algorithms_guaranteed:
            raise UsageError(f"{algorithm} is not a known kind of hash.")
        with stored.open("rb") as file:
            found = hashlib.file_digest(file, algorithm).hexdigest()
        if found != expected:
            raise WrongHashError(
                f"{without_login(url)} has the {algorithm} {found}, but the declaration of "
                f"{asked.name} says {expected}.",
                fix="Find out why the file has changed, and then correct the address or the hash.",
            )
    return Upstream(url=without_login(url), sha256=stored.name)


def _packed(folder: Path, store: Store) -> Path:
    with tempfile.TemporaryDirectory() as scratch:
        copy, tar = Path(scratch, "files"), Path(scratch, "files.tar")
        try:
            shutil.copytree(folder, copy, symlinks=True, ignore=shutil.ignore_patterns(".git"))
        except OSError as error:
            raise MachineError(f"Cannot read {folder}: {error}") from None
        write_tar(copy, tar, 0, under="files")
        with tar.open("rb") as content:
            return store.add(content)
