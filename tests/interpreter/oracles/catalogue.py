"""The list of all oracle programs."""

import functools

from tests.interpreter.oracles import (
    assembly,
    buffers,
    floats,
    fp8,
    generated,
    integers,
    lanes,
    library,
    matrices,
    memory,
    modes,
)

SEEDS = range(12)


@functools.cache
def _written():
    modules = (integers, floats, modes, library, fp8, lanes, memory, buffers, matrices, assembly)
    return [program for module in modules for program in module.programs()]


def programs(seeds=SEEDS):
    """Return the programs that are written out, and a random one for each seed."""
    return [*_written(), *(generated.program(seed) for seed in seeds)]
