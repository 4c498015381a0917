"""`rocsmith test` after an edit, beside the project's own incremental build."""

import itertools
import os
from collections.abc import Iterator

from benchmarks.measuring import Figure, medians, python, stack, timed
from rocsmith.lock.stack import LockedStack
from rocsmith.spec.project import Project
from tests.apps.sample_projects import describe, tally

_TARGETS = ("gfx90a", "gfx1100", "gfx1201")
_RUNS = 5


def after_an_edit() -> Iterator[Figure]:
    """Add a line to the file that has the kernel. Both sides have the same compiler and cores."""
    services, edits = stack().services, itertools.count()
    with services.cache.scratch() as scratch:
        folder = describe(tally(scratch / "tally"), "tally", requires=["hip"], build={"cmake": {}})
        root = LockedStack.of(Project(folder), "tally").lock.packages_of("apps")
        (scratch / "build").mkdir()
        sandbox = services.sandboxes.tools(root).bind(folder, "/src")
        sandbox = sandbox.bind(scratch / "build", "/build", writable=True)
        options = ("-DCMAKE_BUILD_TYPE=Release", f"-DCMAKE_HIP_ARCHITECTURES={';'.join(_TARGETS)}")
        sandbox.run(["cmake", "-S/src", "-B/build", *options]).check("Configuring")

        def edit() -> None:
            with (folder / "src/tally.hip").open("a") as file:
                file.write(f"int edit{next(edits)};\n")

        def test() -> float:
            edit()
            options = ("--gfx", ",".join(_TARGETS), "--out", scratch / "out")
            return python("rocsmith", "test", *options, cwd=folder)[0]

        def build() -> float:
            edit()
            command = ["cmake", "--build", "/build", "--parallel", str(os.cpu_count())]
            return timed(lambda: sandbox.run(command).check("Building"))

        medians(1, test, build)
        ours, theirs = medians(_RUNS, test, build)
    yield Figure("test for three targets", ours, "cmake --build", theirs)
