"""A Conan remote as a cache. A result is the one exported file of rocsmith-KIND/KEY."""

import json
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from rocsmith import process, progress
from rocsmith.engine.remotes import ENDING
from rocsmith.errors import MachineError, UsageError
from rocsmith.formats.tree import share
from rocsmith.hashing import sha256
from rocsmith.lock.addresses import origin
from rocsmith.process import Finished

_CONANFILE = f'from conan import ConanFile\n\nclass Result(ConanFile):\n    exports = "*{ENDING}"\n'
_SETTINGS = "core:non_interactive=True\ncore.upload:retry_wait=1\n"
_UNCOMPRESSED = "core.gzip:compresslevel=0\n"  # Results are compressed already.
_ABSENT = re.compile(r"[Nn]ot found|No recipes found|corrupted")
# What Conan says of the statuses 401 and 403, and of no other.
_REFUSED = re.compile(
    r"Permission denied for user|interactive mode disabled|Wrong (user or )?password"
    r"|Authentication error in remote|Too many failed login|(?<!\S)40[13](: | Client Error)"
)
_LOGIN = "Set CONAN_LOGIN_USERNAME and CONAN_PASSWORD."


@dataclass(frozen=True)
class ConanRemote:
    url: str
    scratch: Path
    _has: dict[str, bool] = field(default_factory=dict)
    _refusals: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        check_address("--remote", self.url)

    def download(self, kind: str, key: str, file: Path) -> bool:
        reference = _reference(kind, key)
        with self._conan() as (conan, home):
            done = conan("download", reference, "--only-recipe", "--remote=team")
            if done.status != 0 and not _ABSENT.search(done.output):
                # A result that another machine was killed in uploading fails here too.
                self._listed(conan, reference)
            found = next(home.rglob(f"*{ENDING}"), None)
            self._has[reference] = bool(found and sha256(found) + ENDING == found.name)
            if found and self._has[reference]:
                found.rename(file)
        return self._has[reference]

    def wants(self, kind: str, key: str) -> bool:
        if (reference := _reference(kind, key)) not in self._has and not self._refusals:
            with self._conan() as (conan, _):
                self._has[reference] = self._listed(conan, reference)
        return not (self._refusals or self._has[reference])

    def upload(self, kind: str, key: str, file: Path) -> None:
        reference = _reference(kind, key)
        with progress.step(f"Upload {reference}"), self._conan() as (conan, home):
            (folder := home / "recipe").mkdir()
            (folder / "conanfile.py").write_text(_CONANFILE)
            share(file, folder / f"{sha256(file)}{ENDING}")
            name, version = reference.split("/")
            conan("export", str(folder), "--name", name, "--version", version).check("conan export")
            done = conan("upload", reference, "--only-recipe", "--force", "--remote=team")
        if done.status != 0 and not _REFUSED.search(done.output):
            raise remote_failure(self.url, done)
        if done.status != 0 and not self._refusals:
            self._refusals.append(reference)
            progress.note(f"{origin(self.url)} refuses uploads, so it is only read. {_LOGIN}")
        self._has[reference] = done.status == 0

    def _listed(self, conan: Callable[..., Finished], reference: str) -> bool:
        done = conan("list", reference, "--remote=team")
        if done.status != 0 or ("ERROR" in done.output and not _ABSENT.search(done.output)):
            raise remote_failure(self.url, done)
        return not _ABSENT.search(done.output)

    @contextmanager
    def _conan(self) -> Iterator[tuple[Callable[..., Finished], Path]]:
        """A Conan cache takes one writer, so each transfer has one of its own."""
        self.scratch.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="rocsmith-", dir=self.scratch) as home:
            yield conan_client(Path(home), self.url, _UNCOMPRESSED), Path(home)


def check_address(option: str, url: str) -> None:
    if not re.fullmatch(r"https?://[^@\s]+", url):
        raise UsageError(f"{option} takes an http or https address with no login.", fix=_LOGIN)


def conan_client(home: Path, url: str, settings: str) -> Callable[..., Finished]:
    """Return a function that runs Conan in a private home, with the one remote "team"."""
    remote = {"name": "team", "url": url, "verify_ssl": True}
    (home / "remotes.json").write_text(json.dumps({"remotes": [remote]}))
    (home / "global.conf").write_text(_SETTINGS + settings)
    environment = {**os.environ, "CONAN_HOME": str(home), "TMPDIR": str(home), "NO_COLOR": "1"}

    def run(*arguments: str) -> Finished:
        command = [sys.executable, "-m", "conans.conan", *arguments]
        return process.run_tethered(command, environment=environment)

    return run


def remote_failure(url: str, done: Finished) -> MachineError:
    fix = _LOGIN if _REFUSED.search(done.output) else "Check the address, and that the server runs."
    said, path = done.tail, url.removeprefix(origin(url)).rstrip("/")
    if path:  # It may hold a token.
        said = said.replace(path, "/...")
    return MachineError(f"Cannot use the Conan remote {origin(url)}:\n{said}", fix=fix)


def _reference(kind: str, key: str) -> str:
    return f"rocsmith-{kind}/{key}"
