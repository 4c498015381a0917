"""A sandbox that is ended while it is still being set up, before it dies with its parent."""

import time

import pytest

from tests.faults.processes import started, strays, until
from tests.stacks import base_root

RUN = """\
import sys
from pathlib import Path
from rocsmith.formats.tree import Tree
from rocsmith.subjects.sandbox import Sandbox

scratch, top, *bubblewrap = sys.argv[1:]
sandbox = Sandbox(tuple(bubblewrap), Tree(Path(top)))
for number in range(200):
    sandbox = sandbox.bind(Path(scratch), f"/tmp/{number}")
print("starting", flush=True)
sandbox.run(["sleep", "20"])
"""
MOMENTS = (0, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1)


@pytest.fixture(scope="module")
def root(services, inputs):
    return base_root(services, inputs.lock)


def test_running_out_of_time_at_any_moment_leaves_no_process(services, root, scratch):
    sandbox = services.sandboxes.sandbox(root)
    for number in range(200):
        sandbox = sandbox.bind(scratch, f"/tmp/{number}")
    for moment in MOMENTS:
        assert sandbox.run(["sleep", "20"], timeout=moment).status is None
    until(lambda: not strays(scratch), seconds=5)


def test_kill_9_at_any_moment_leaves_no_process(services, root, scratch):
    for moment in MOMENTS:
        log = scratch / f"{moment}.log"
        with started(
            "-c", RUN, scratch, root.top, *services.sandboxes.bubblewrap, log=log
        ) as child:
            while "starting" not in log.read_text():
                assert child.poll() is None
            time.sleep(moment)
    until(lambda: not strays(scratch), seconds=5)
