"""Programs for machines with several cards, and Debian's own runtime to run them on."""

from dataclasses import replace
from pathlib import Path

import pytest

from rocsmith.check.running.programs import Program, run_program
from rocsmith.subjects.subject import Subject
from tests.programs import building

_HERE = Path(__file__).parent
_SCRIPT = f"""
    {building.HIPCC} -O1 -w --offload-arch=gfx1030,gfx1102,gfx90a /src/cards.hip -o cards &
    {building.HIPCC} -O1 -w --offload-arch=gfx1102 /src/cards.hip -o gfx1102-only
    wait $!
    clang-22 -w /src/newer_runtime.c -o newer-runtime
"""


@pytest.fixture(scope="session")
def programs(inputs):
    return building.built(inputs, _SCRIPT, _HERE / "cards.hip", _HERE / "newer_runtime.c")


@pytest.fixture(scope="session")
def debians(services, inputs, tmp_path_factory):
    """Debian's HIP 7.2, which hides no card."""
    root = services.roots.root(inputs.lock, "build")
    return Subject("Debian's HIP", root, compiler_cache=tmp_path_factory.mktemp("compiled"))


@pytest.fixture(scope="session")
def run(services, project, programs, debians):
    """Runs a script on a machine whose last card is the one under test."""

    def run(script, cards, *, subject=debians, device="cpu", launches=True, **variables):
        *beside, target = project.targets.listed(cards)
        subject = replace(subject, environment={**subject.environment, **variables})
        bed = services.testbeds.behind(beside).virtual(subject, target)
        program = Program(("sh", "-ec", script), folder=programs, launches=launches)
        return run_program(bed, program, device)

    return run
