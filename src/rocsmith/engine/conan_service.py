"""The child process behind `ConanClient`. It answers requests with Conan's Python API.

Conan changes its process's folder, module table and output level, and cannot be interrupted in a
thread. So it stays out of rocsmith's own process. Each request and each reply is a line of JSON.
"""

import io
import json
import os
import queue
import shutil
import sys
import threading
from contextlib import redirect_stderr, redirect_stdout
from http import HTTPStatus
from pathlib import Path
from typing import Any

import requests
from conan.api.conan_api import ConanAPI
from conan.api.model import ListPattern, RecipeReference, Remote
from conan.cli.cli import Cli
from conan.errors import ConanException


class _LastStatus:
    """Records the status of the last HTTP request. Conan's public exceptions do not carry it."""

    def __init__(self) -> None:
        self.value: int | None = None
        send = requests.Session.send

        def recording(session: requests.Session, *arguments: Any, **keywords: Any) -> Any:
            self.value = None
            response = send(session, *arguments, **keywords)
            self.value = response.status_code
            return response

        requests.Session.send = recording  # type: ignore[method-assign, assignment]


class _Operations:
    """What a request can name. `ConanClient` documents each."""

    def __init__(self, home: str, url: str, status: _LastStatus) -> None:
        self._api, self._remote, self._status = ConanAPI(home), Remote("team", url), status

    def latest(self, reference: str) -> str | None:
        try:
            found = self._api.list.latest_recipe_revision(
                RecipeReference.loads(reference), self._remote
            )
        except ConanException:
            if self._status.value == HTTPStatus.NOT_FOUND:
                return None
            raise
        return str(found.repr_notime())

    def download(self, revision: str, folder: str) -> None:
        reference = RecipeReference.loads(revision)
        self._api.download.recipe(reference, self._remote)
        for file in Path(self._api.cache.export_path(reference)).iterdir():
            shutil.move(file, folder)
        self._api.remove.recipe(reference)

    def export(self, conanfile: str, name: str, version: str) -> str:
        reference, _ = self._api.export.export(conanfile, name, version, None, None, remotes=[])
        return str(reference.repr_notime())

    def export_binary(self, arguments: list[str]) -> None:
        Cli(self._api).add_commands()
        self._api.command.run(["export-pkg", *arguments, "--no-remote"])

    def upload(self, force: bool) -> None:
        exported = self._api.list.select(ListPattern("*", package_id="*"))
        self._api.upload.upload_full(exported, self._remote, [self._remote], force=force)
        for reference in self._api.list.select(ListPattern("*")).serialize():
            for revision in self._api.list.recipe_revisions(RecipeReference.loads(reference)):
                self._api.remove.recipe(revision)


def _read_requests(waiting: queue.SimpleQueue[str]) -> None:
    """Queue the requests. When rocsmith ends, even by SIGKILL, end too, in mid-transfer or not."""
    for line in sys.stdin:
        waiting.put(line)
    os._exit(0)


def _serve(home: str) -> None:
    waiting: queue.SimpleQueue[str] = queue.SimpleQueue()
    threading.Thread(target=_read_requests, args=[waiting], daemon=True).start()
    status, operations = _LastStatus(), None
    while True:
        request, output = json.loads(waiting.get()), io.StringIO()
        status.value = None
        try:
            with redirect_stdout(output), redirect_stderr(output):
                operations = operations or _Operations(home, request["url"], status)
                reply = {"value": getattr(operations, request["operation"])(**request["arguments"])}
        except Exception as error:
            reply = {"error": f"{output.getvalue()}{error}", "status": status.value}
        sys.stdout.write(json.dumps(reply) + "\n")
        sys.stdout.flush()


if __name__ == "__main__":
    _serve(sys.argv[1])
