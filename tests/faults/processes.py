"""Starting processes, and seeing what they leave."""

import itertools
import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from rocsmith.hashing import sha256
from tests.support import OWN_LIST

LOGIN = {"CONAN_LOGIN_USERNAME": "builder", "CONAN_PASSWORD": "builder"}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


def until(holds, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := holds()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


def die_at(step, folder, events=("os.rename", "os.remove", "os.mkdir", "os.rmdir")):
    """Kill this process just before its `step`th change below a folder, counting from 0."""
    steps = itertools.count()

    def watch(event, arguments):
        changes = event in events and str(arguments[event == "os.rename"]).startswith(str(folder))
        if changes and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(watch)


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def started(*command, env=None, log=None, cwd=None):
    variables = os.environ | {name: str(value) for name, value in (env or {}).items()}
    with Path(log or os.devnull).open("w") as file:
        child = subprocess.Popen(
            [sys.executable, *map(str, command)], env=variables, stdout=file, stderr=file, cwd=cwd
        )
    try:
        yield child
    finally:
        child.kill()
        child.wait()


def strays(home):
    """The processes that have this home on their command line, as every sandbox has."""

    def has_it(file):
        try:
            return os.fsencode(home) in file.read_bytes()
        except OSError:
            return False

    return [file.parent.name for file in Path("/proc").glob("[0-9]*/cmdline") if has_it(file)]


def sound_artifacts(out):
    """Return the artifacts in a report, after checking their hashes and that no litter is left."""
    listed = json.loads((out / "report.json").read_text())["artifacts"]
    assert all(sha256(out / artifact["path"]) == artifact["sha256"] for artifact in listed)
    assert {path.name for path in out.rglob(".*")} <= {OWN_LIST}
    return listed
