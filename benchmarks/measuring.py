"""Timing helpers, and the figure that a benchmark reports."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from rocsmith.formats.archives import unpack_tar
from rocsmith.services import Services
from rocsmith.spec.project import DEFAULT_STACK, Project
from tests.stacks import StackUnderTest

TOP = Path(__file__).parents[1]


@dataclass(frozen=True)
class Figure:
    work: str
    seconds: float
    baseline: str
    baseline_seconds: float
    megabytes: int | None = None

    def __str__(self) -> str:
        ratio = self.seconds / self.baseline_seconds
        memory = f" and {self.megabytes} MB" if self.megabytes else ""
        own, other = f"{self.seconds:.2f} s{memory}", f"{self.baseline_seconds:.2f} s"
        return f"{self.work} {own}; {self.baseline} {other}; ratio {ratio:.3f}"


def stack() -> StackUnderTest:
    project = Project.at(TOP)
    return StackUnderTest.load(Services.of(project), project, DEFAULT_STACK)


def unpack_commit(commit: str, folder: Path) -> None:
    archive = ["git", "archive", f"--output={folder / 'source.tar'}", commit]
    subprocess.run(archive, cwd=TOP, check=True)
    unpack_tar(folder / "source.tar", folder)


def _start() -> float:
    os.sync()  # Flush earlier writes, so that they do not count in this measurement.
    return time.perf_counter()


def timed(work: Callable[[], object]) -> float:
    began = _start()
    work()
    return time.perf_counter() - began


def medians(runs: int, *sides: Callable[[], float]) -> list[float]:
    """Return each side's median. The sides take turns, so that a slow minute affects them all."""
    rounds = [[side() for side in sides] for _ in range(runs)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def python(
    *arguments: object, cwd: Path = TOP, env: Mapping[str, str] | None = None
) -> tuple[float, int]:
    """Run a module. Return its seconds, and its peak megabytes without its child processes."""
    with_peak = (
        "import atexit, os, runpy, sys\n"
        "peak = lambda: open('/proc/self/status').read().split('VmHWM:')[1].split()[0]\n"
        "atexit.register(lambda: os.write(2, b'\\n%d' % (int(peak()) >> 10)))\n"
        "runpy.run_module(sys.argv.pop(1), run_name='__main__')"
    )
    began = _start()
    command = [sys.executable, "-c", with_peak, *map(str, arguments)]
    done = subprocess.run(
        command, cwd=cwd, env={**os.environ, **(env or {})}, capture_output=True, check=False
    )
    if done.returncode:
        sys.exit(f"{arguments} failed:\n{(done.stdout + done.stderr).decode()[-3000:]}")
    return time.perf_counter() - began, int(done.stderr.split()[-1])
