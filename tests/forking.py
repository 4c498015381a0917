"""Running `python -m rocsmith` as a fork of a process that has imported it already.

The tests run hundreds of commands, and the imports are most of a short one's time. Each
command is still a process of its own, with its own folder, variables and pipes.
"""

import functools
import gc
import importlib
import json
import os
import runpy
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

_READ_WHEN_RUN = ("ROCSMITH_", "PYTEST_")
"""Other variables may be read by Python or by an import, so changing one takes a new process."""
_STARTING_VARIABLES = dict(os.environ)
_idle = threading.Lock()


def run(arguments, cwd, variables):
    """Return the command's exit status, stdout and stderr, or None if a fork cannot run it."""
    changed = {name for name, _ in variables.items() ^ _STARTING_VARIABLES.items()}
    if not all(name.startswith(_READ_WHEN_RUN) for name in changed):
        return None
    if not _idle.acquire(blocking=False):
        return None
    try:
        server, pipes = _server(), [os.pipe(), os.pipe()]
        request = json.dumps([arguments, os.path.abspath(cwd), variables])  # noqa: PTH100
        socket.send_fds(server, [request.encode()], [end for _, end in pipes])
        for _, end in pipes:
            os.close(end)
        with ThreadPoolExecutor() as readers:
            stdout, stderr = readers.map(_read, [end for end, _ in pipes])
        return int(server.recv(16)), stdout, stderr
    finally:
        _idle.release()


def _read(descriptor):
    with os.fdopen(descriptor) as pipe:
        return pipe.read()


@functools.cache
def _server():
    """Start the process that forks. It ends when this one does, as its socket closes."""
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        command = [sys.executable, "-P", __file__]
        _server.process = subprocess.Popen(
            command, stdin=theirs, stdout=subprocess.PIPE, env=_STARTING_VARIABLES
        )
    return ours


def _serve():
    """Fork for each request. Only the forks return, each set up for its command."""
    requests = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    importlib.import_module("rocsmith.cli")
    gc.freeze()
    while True:
        request, outputs, _, _ = socket.recv_fds(requests, 1 << 20, 2)
        if not request:
            sys.exit()
        if (child := os.fork()) == 0:
            break
        for output in outputs:
            os.close(output)
        requests.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    requests.close()
    for number, output in enumerate(outputs, 1):
        os.dup2(output, number)
        os.close(output)
    sys.argv[1:], cwd, variables = json.loads(request)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(variables)


if __name__ == "__main__":
    _serve()
    runpy.run_module("rocsmith", run_name="__main__")
