"""Which handlers the oracles' results depend on. Each is dropped in turn, and a check must fail."""

import re
from collections import defaultdict
from dataclasses import replace

import pytest

from rocsmith.device.interpreter.micro_ops import handlers_in
from tests.interpreter.oracles import catalogue, running, sabotage
from tests.interpreter.oracles.machines import Machine
from tests.support import TOP

pytestmark = pytest.mark.matrix

# Between them, these have every instruction that has a handler of its own.
MACHINES = (
    Machine("gfx1100", 32),
    Machine("gfx1201", 64),
    Machine("gfx1030", 32),
    Machine("gfx950", 64),
    Machine("gfx803", 64),
)
# Which of a handler's launches to try, in turn. The simplest nearly always fails without it. A jump
# needs a complex one, and set_mode one with denormals, which the last sample includes.
TRIES = (slice(0, 1), slice(-4, None), slice(1, 12), slice(12, None, 50))
# A kernel takes well under a second. Without one of its handlers, it may never end.
PATIENCE_SECONDS = 15


@pytest.fixture(scope="module")
def handlers(services):
    return set(handlers_in(services.testbeds.interpreters.library))


@pytest.fixture(scope="module")
def users(oracle_builder, oracle_runner):
    """Map each handler to the (machine, launch) pairs that use it, the simplest first."""
    found = []
    for machine in MACHINES:
        launches = running.launches(oracle_builder, catalogue.programs(seeds=[0]), machine)
        with sabotage.recording() as used:
            assert oracle_runner(machine).faults(launches) == []
        found += [(names, machine, launch) for names, launch in zip(used, launches, strict=True)]
    by_handler = defaultdict(list)
    for names, machine, launch in sorted(found, key=lambda use: len(use[0])):
        for name in names:
            by_handler[name].append((machine, launch))
    return by_handler


@pytest.fixture(scope="module")
def unchecked(handlers, users, oracle_runner):
    left = set(handlers)
    for tries in TRIES:
        for machine in MACHINES:
            trials = [
                (name, launch)
                for name in sorted(left)
                for its_machine, launch in users[name][tries]
                if its_machine == machine
            ]
            runner = replace(oracle_runner(machine), timeout=PATIENCE_SECONDS)
            left -= sabotage.missed(runner, trials)
    return left


def test_fewer_than_one_handler_in_twenty_is_unchecked(handlers, unchecked):
    assert len(unchecked) < len(handlers) / 20, sorted(unchecked)


def test_the_docs_list_the_unchecked_handlers(unchecked):
    page = (TOP / "docs/interpreter.md").read_text()
    section = page.partition("## Unchecked handlers")[2].partition("\n## ")[0]
    first_cells = "".join(re.findall(r"^\|([^|]*)", section, re.MULTILINE))
    assert set(re.findall(r"`(\w+)`", first_cells)) == unchecked


def test_dropping_a_handler_fails_only_the_launches_that_need_it(users, oracle_runner):
    machine, launch = users["v_msad_u8"][0]
    trials = [(name, launch) for name in ("v_sqrt_f64", "v_msad_u8", "matrix_f32")]
    assert sabotage.missed(oracle_runner(machine), trials) == {"v_msad_u8"}
