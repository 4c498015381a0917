"""Conan, with a private home and one remote. A single child process serves all of its calls."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path
from typing import Any

from rocsmith.cancelling import on_interrupt
from rocsmith.errors import FREE_SPACE, MachineError, UsageError
from rocsmith.formats.tree import remove
from rocsmith.lock.addresses import origin
from rocsmith.process import Finished

LOGIN = "Set CONAN_LOGIN_USERNAME and CONAN_PASSWORD."
_SERVICE = "rocsmith.engine.conan_service"
_SETTINGS = "core:non_interactive=True\ncore.upload:retry_wait=1\ncore.gzip:compresslevel={}\n"


class LoginRefusedError(MachineError):
    """The remote has answered with the status 401 or 403."""


def check_address(option: str, url: str) -> None:
    if not re.fullmatch(r"https?://[^@\s]+", url):
        raise UsageError(f"{option} takes an http or https address with no login.", fix=LOGIN)


class ConanClient:
    """Takes one call at a time, and must be closed. A call that fails raises a MachineError."""

    def __init__(self, url: str, scratch: Path, *, compression: int) -> None:
        """The home is a new folder in `scratch`. `compression` is gzip's level for uploads."""
        scratch.mkdir(parents=True, exist_ok=True)
        self._url, self._home = url, Path(tempfile.mkdtemp(prefix="rocsmith-", dir=scratch))
        (self._home / "remotes.json").write_text('{"remotes": []}')
        (self._home / "global.conf").write_text(_SETTINGS.format(compression))
        variables = {"PYTHONPATH": os.pathsep.join(sys.path), "TMPDIR": str(self._home)}
        with (self._home / "stderr").open("wb") as stderr:
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-m", _SERVICE, str(self._home)],
                env={**os.environ, **variables, "NO_COLOR": "1", "CLICOLOR_FORCE": "0"},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                start_new_session=True,
                umask=0o022,
            )

    def latest(self, reference: str) -> str | None:
        """Return the remote's latest NAME/VERSION#REVISION of a reference, if it has one."""
        revision: str | None = self._call("latest", reference=reference)
        return revision

    def download(self, revision: str, folder: Path) -> None:
        """Put the exported files of a recipe of the remote's into a folder."""
        self._call("download", revision=revision, folder=str(folder))

    def export(self, conanfile: Path, name: str, version: str) -> str:
        """Add a recipe to the home, and return its NAME/VERSION#REVISION."""
        revision: str = self._call("export", conanfile=str(conanfile), name=name, version=version)
        return revision

    def export_binary(self, arguments: Sequence[str]) -> None:
        """Add a binary package to the home. The arguments are those of `conan export-pkg`."""
        self._call("export_binary", arguments=list(arguments))

    def upload(self, *, force: bool = False) -> None:
        """Move all that has been exported to the remote. `force` replaces what is there."""
        self._call("upload", force=force)

    def close(self) -> None:
        with suppress(BrokenPipeError), self._child:
            self._child.kill()
        remove(self._home)

    def _call(self, operation: str, **arguments: object) -> Any:
        requests, replies = self._child.stdin, self._child.stdout
        assert requests
        assert replies
        request = {"url": self._url, "operation": operation, "arguments": arguments}
        with on_interrupt(self._child.kill):
            with suppress(BrokenPipeError):
                requests.write(json.dumps(request).encode() + b"\n")
                requests.flush()
            line = replies.readline()
        if not line:
            said = (self._home / "stderr").read_text(errors="replace")
            raise self._failure(f"{said}Conan ended with the status {self._child.wait()}.", None)
        if "error" in (reply := json.loads(line)):
            raise self._failure(reply["error"], reply["status"])
        return reply["value"]

    def _failure(self, output: str, status: int | None) -> MachineError:
        server = origin(self._url)
        if path := self._url.removeprefix(server).rstrip("/"):  # It may hold a token.
            output = output.replace(path, "/...")
        message = f"Cannot use the Conan remote {server}:\n{Finished(status, output).tail}"
        if status in {HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN}:
            return LoginRefusedError(message, fix=LOGIN)
        if "No space left on device" in output:
            return MachineError(message, fix=FREE_SPACE)
        return MachineError(message, fix="Check the address, and that the server runs.")
