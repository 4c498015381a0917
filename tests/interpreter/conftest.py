from dataclasses import replace

import pytest

from tests.interpreter.oracles.building import Builder
from tests.interpreter.oracles.running import Runner


@pytest.fixture(scope="session")
def oracle_builder(inputs):
    return Builder(inputs)


@pytest.fixture(scope="session")
def oracle_runner(services, project, inputs, oracle_builder):
    """Yield a function that returns a machine's runner. One HIP runtime serves every target."""

    def runner(machine):
        variables = {"HSA_DISABLE_IMAGE": "1"} if machine.processor == "gfx803" else {}
        target = project.targets.named(machine.processor)
        bed = services.testbeds.virtual(replace(subject, environment=variables), target)
        return Runner(bed, oracle_builder.drivers)

    with services.cache.scratch() as folder:
        subject = inputs.staged(["gfx1102"], folder)
        yield runner
