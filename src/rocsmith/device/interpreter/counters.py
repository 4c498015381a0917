"""Which of a wave's counters an instruction adds to, and which it waits for.

Accesses are in one of three queues. Those to memory and those to LDS each complete in order, so a
count of N proves all but the latest N complete. Scalar ones do not, so only a count of 0 proves
anything. They share lgkmcnt with LDS, where they therefore never count as being among the latest.
"""

import functools
import re
from typing import NamedTuple

from rocsmith.device.interpreter.families import Family

MEMORY, LDS, SCALAR = range(3)  # As in waits.h.
NO_LIMIT = 255
Limits = tuple[int, int, int]
"""The most that each queue's counter can be after an instruction."""
UNLIMITED: Limits = (NO_LIMIT, NO_LIMIT, NO_LIMIT)

_FIELD = re.compile(r"(vm|lgkm)cnt\((\d+)\)")
_SCALAR_RESULT = re.compile(r"s_((buffer_|scratch_)?load_|mem(real)?time|sendmsg_rtn)")
_VECTOR_MEMORY = re.compile(r"(buffer|global|scratch|flat)_(load|store|atomic)_")
_CACHE_CONTROL = re.compile(r"buffer_(wbinvl1|wbl2|inv)|global_inv")


class Access(NamedTuple):
    queues: int
    """A bit for each queue that it joins."""
    has_result: bool


@functools.cache
def access_of(name: str, *, counts_stores: bool, returns: bool) -> Access | None:
    """Return how an instruction is counted, if it is. `returns` is the modifier of an atomic."""
    if found := _VECTOR_MEMORY.match(name):
        is_load = found[2] == "load" or (found[2] == "atomic" and returns)
        queues = 1 << MEMORY if is_load or counts_stores else 0
        return Access(queues | 1 << LDS if found[1] == "flat" else queues, is_load)
    if _CACHE_CONTROL.match(name):
        return Access(1 << MEMORY, has_result=False)
    if name.startswith("ds_") and not name.startswith("ds_gws"):
        return Access(1 << LDS, bool(re.search("load|_rtn|permute|swizzle", name)))
    if _SCALAR_RESULT.match(name) or (name.startswith("s_atomic") and returns):
        return Access(1 << SCALAR, has_result=True)
    return None


def capacities(family: Family) -> Limits:
    """Return the counters' highest values. An access is held back until its counter has room."""
    return family.most_memory_count, family.most_lds_count, NO_LIMIT


def awaited(family: Family, name: str, text: str, word: int) -> Limits:
    """Return what a wait proves, given its text and its encoding."""
    if name == "s_wait_idle" or (name == "s_waitcnt" and family.splits_counters):
        return 0, 0, 0  # gfx12 ignores the operand of s_waitcnt.
    if name == "s_waitcnt":
        fields = {counter: int(count) for counter, count in _FIELD.findall(text)}
        shared = fields.get("lgkm", NO_LIMIT)
        return fields.get("vm", NO_LIMIT), shared, shared
    count = word & 63
    return {
        "s_waitcnt_vmcnt": (count, NO_LIMIT, NO_LIMIT),
        "s_waitcnt_lgkmcnt": (NO_LIMIT, count, count),
        "s_wait_loadcnt": (count, NO_LIMIT, NO_LIMIT),
        "s_wait_dscnt": (NO_LIMIT, count, NO_LIMIT),
        "s_wait_kmcnt": (NO_LIMIT, NO_LIMIT, count & 31),
        "s_wait_loadcnt_dscnt": (word >> 8 & 63, count, NO_LIMIT),
        "s_wait_storecnt_dscnt": (NO_LIMIT, count, NO_LIMIT),
    }.get(name, UNLIMITED)


def wait_for(family: Family, queue: int, count: int) -> str:
    """Return the instruction that waits until a queue's counter is at most `count`."""
    if family.splits_counters:
        return f"s_wait_{('load', 'ds', 'km')[queue]}cnt {count}"
    return f"s_waitcnt {'vm' if queue == MEMORY else 'lgkm'}cnt({count})"
