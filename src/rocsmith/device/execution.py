"""Turning the interpreter's reports of faulting waves into findings."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from rocsmith.device.kernels import Kernel, shortened
from rocsmith.device.launch_checks import WRAP
from rocsmith.spec.targets import Target

Event = Mapping[str, Any]
CODES = {
    "out-of-bounds": "memory-access-fault",
    "lds-over-read": "lds-over-read",
    "lds-race": "lds-race",
    "wait-missing": "wait-missing",
    "trapped": "kernel-trapped",
    "illegal-instruction": "illegal-instruction",
}
"""The finding's code for each event."""
FATAL = {"memory-access-fault", "kernel-trapped"}
"""The codes of the faults that a death test may expect."""
UNMODELLED = {"unmodelled-instruction": "", "unmodelled-resource": "a buffer with a stride"}
"""The events that make a case not-run, with the missing feature. "" means that the Site has it."""

_WIDEST_GAP = 16 << 30
"""A stray address is attributed to an allocation only if it is within this many bytes of it."""


@dataclass(frozen=True)
class Unawaited:
    """A load whose register an instruction uses too early."""

    load: "Site"
    register: str
    wait: str
    """The instruction that must come first."""


@dataclass(frozen=True)
class Site:
    """The instruction that an event is about."""

    kernel: str
    """The kernel's demangled name."""
    instruction: str
    source_line: str
    lacks: str
    """The feature of the instruction that the interpreter does not model, if any."""
    unawaited: Unawaited | None = None

    def __str__(self) -> str:
        line = f"{self.source_line}: " if self.source_line else ""
        return (
            f"at {line}`{self.instruction}`" if self.instruction else "at one of its instructions"
        )


Locate = Callable[[Target, Kernel, Event], Site]
"""Describes the instruction of an event on a card."""


def unmodelled(event: Event, site: Site) -> str:
    """Return the words that complete "The interpreter does not model ..."."""
    return f"{UNMODELLED[event['event']] or site.lacks} in `{site.instruction}`"


def faults(event: Event, site: Site, buffers: Mapping[int, str]) -> Iterator[tuple[str, str]]:
    """Yield (code, detail) for each finding of an event. `buffers` maps addresses to names."""
    kind, kernel = event["event"], shortened(site.kernel)
    where = f"in work-item {event['item']} of work-group {event['group']}, {site}"
    if kind == "wait-missing":
        early = site.unawaited
        did = f"{kernel} {event['use']} {early.register if early else 'a register'} too early"
        needs = f". It needs `{early.wait}` for the load {early.load}" if early else ""
        yield CODES[kind], f"{did}, {where}{needs}"
        return
    if "space" not in event:
        did = "traps" if kind == "trapped" else "has an instruction that the card lacks"
        yield CODES[kind], f"{kernel} {did}, {where}"
        return
    access = f"{kernel} {_access(event, buffers)}"
    if kind == "lds-race":
        access += ", where another wave has been since the last barrier"
    yield CODES[kind], f"{access}, {where}"
    if event["address"] < event.get("region", 0) and event["region_size"] >= WRAP // 2:
        yield "index-overflow", f"{access}: its index has turned negative, {where}"


def _access(event: Event, buffers: Mapping[int, str]) -> str:
    address, size = event["address"], event["region_size"]
    if event["space"] == "code":
        return f"jumps to {address:#x}, where there is no code"
    did = f"{'writes' if event['writes'] else 'reads'} {event['size']} bytes"
    if event["space"] != "global":
        region = "its work-group's LDS" if event["space"] == "lds" else "its stack"
        return (
            f"{did} at offset {(address ^ 1 << 31) - (1 << 31):,} of {region}, which has {size:,}"
        )
    offset = address - event["region"]
    if not -_WIDEST_GAP < offset < size + _WIDEST_GAP or not (size and event["is_buffer"]):
        return f"{did} at {address:#x}, which is in no allocation"
    if event["is_barred"] and 0 <= offset < size:
        return f"{did} of another card's buffer, without hipDeviceEnablePeerAccess"
    region = f"the buffer {buffers[event['region']]}" if event["region"] in buffers else "a buffer"
    state = f"had {size:,} and has been freed" if event["was_freed"] else f"has {size:,}"
    return f"{did} at offset {offset:,} of {region}, which {state}"
