"""Judging a trace: what the probe got through, and whether each request was legal."""

import bisect
import json
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rocsmith.device.kernels import MAX_GROUP_SIZE, Kernel, shortened
from rocsmith.findings import Finding, finding, sightings
from rocsmith.spec.targets import Target

Event = dict[str, Any]

_WRAP = 1 << 32
_ELEMENT_SIZES = (2, 4)
_REFUSALS = {
    "other-target": ("code-object-missing-for-target", "has no code that this device runs"),
    "other-features": ("target-id-mismatch", "has code for this processor with other features"),
    "stripped": ("code-object-stripped", "was stripped"),
    "not-code": ("code-object-missing-for-target", "is no code object"),
}


@dataclass(frozen=True)
class Saved:
    """A result that the probe has written to a file."""

    name: str
    file: str
    pass_: str
    solver: int | None
    computed: bool
    """False if a kernel that it rests on was skipped."""


@dataclass
class Trace:
    """What one process did."""

    finished: bool = False
    compiles: int = 0
    launches: dict[str, int] = field(default_factory=dict)
    """How many there were in each pass."""
    kernels: list[Kernel] = field(default_factory=list)
    outcomes: Counter[tuple[Kernel, str]] = field(default_factory=Counter)
    """How often each kernel was executed, substituted or skipped."""
    attempts: dict[tuple[str, int | None], set[Kernel]] = field(default_factory=dict)
    """For each pass and solver that has launched anything, the kernels that were skipped."""
    saved: list[Saved] = field(default_factory=list)
    device: str = ""
    """As the runtime names it."""
    faults: dict[tuple[str, str], Finding] = field(default_factory=dict)
    """The first of each code for each kernel."""
    refusals: list[Finding] = field(default_factory=list)
    """Modules that did not load. That is normal when Tensile tries one variant after another."""
    failed_call: str | None = None
    unimplemented: str | None = None
    out_of_memory: int | None = None
    """The size of the last allocation, if the device could not hold it."""


def read(path: Path, target: Target) -> Trace:
    judge = _Judge(target)
    if path.exists():
        with path.open() as lines:
            for line in lines:
                if line.endswith("\n"):  # A process that is killed can leave half a line.
                    judge.see(json.loads(line))
    return judge.trace


class _Memory:
    """The allocations that are live."""

    def __init__(self) -> None:
        self.starts: list[int] = []
        self.sizes: dict[int, int] = {}

    def allocate(self, address: int, size: int) -> None:
        bisect.insort(self.starts, address)
        self.sizes[address] = size

    def free(self, address: int) -> bool:
        if known := address in self.sizes:
            self.starts.remove(address)
            del self.sizes[address]
        return known

    def holds(self, address: int, size: int) -> bool:
        index = bisect.bisect_right(self.starts, address) - 1
        return index >= 0 and address + size <= self.starts[index] + self.sizes[self.starts[index]]


class _Judge:
    def __init__(self, target: Target) -> None:
        self.target = target
        self.trace = Trace()
        self.memory = _Memory()
        self.kernels: dict[int, Kernel] = {}
        self.buffers: dict[int, str] = {}
        self.current_pass = ""
        self.solver: int | None = None
        self.skipped = False

    def see(self, event: Event) -> None:
        getattr(self, f"_{event['event'].replace('-', '_')}")(event)

    def _fault(self, code: str, about: str, detail: str) -> None:
        if (code, about) not in self.trace.faults:
            found = finding(code, f"{shortened(about)} {detail}.", target=self.target.name)
            self.trace.faults[code, about] = found

    def _pass(self, event: Event) -> None:
        self.current_pass = event["name"]
        self.trace.launches[self.current_pass] = 0

    def _device(self, event: Event) -> None:
        self.trace.device = event["name"]

    def _buffer(self, event: Event) -> None:
        self.buffers[event["address"]] = event["name"]

    def _solver(self, event: Event) -> None:
        self.solver, self.skipped = event["id"], False

    def _result(self, event: Event) -> None:
        where = (self.current_pass, self.solver, not self.skipped)
        self.trace.saved.append(Saved(event["name"], event["file"], *where))

    def _outcome(self, event: Event) -> None:
        self.trace.outcomes[self.kernels[event["kernel"]], event["outcome"]] += 1
        skipped = self.trace.attempts.setdefault((self.current_pass, self.solver), set())
        if event["outcome"] == "skipped":
            skipped.add(self.kernels[event["kernel"]])
            self.skipped = True

    def _stray(self, code: str, event: Event, ending: str = "") -> None:
        """An access that a work-item should not have made."""
        if event["lds"]:
            where = f"the LDS array {event['name']}"
        elif own := self.buffers.get(event["region"]):
            where = f"the buffer {own}"
        else:
            where = event["name"] or "a buffer of MIOpen's own"
        detail = (
            f"{'writes' if event['writes'] else 'reads'} {event['size']} bytes at offset "
            f"{event['address'] - event['region']:,} of {where}, which has {event['region_size']:,}"
            f", in work-item {event['item']} of work-group {event['group']}{ending}"
        )
        self._fault(code, self.kernels[event["kernel"]].name, detail)

    def _out_of_bounds(self, event: Event) -> None:
        self._outcome(event | {"outcome": "executed"})
        self._stray("memory-access-fault", event)
        if event["address"] < event["region"] and event["region_size"] >= _WRAP // 2:
            self._stray("index-overflow", event, ": its index has turned negative")

    def _lds_over_read(self, event: Event) -> None:
        self._stray("lds-over-read", event)

    def _lds_race(self, event: Event) -> None:
        self._stray("lds-race", event, ", where another wave has been since the last barrier")

    def _done(self, _event: Event) -> None:
        self.trace.finished = True

    def _failed(self, event: Event) -> None:
        during = f" in the {self.current_pass} pass" if self.current_pass else ""
        self.trace.failed_call = f"{event['function']} returned status {event['status']}{during}"

    def _unimplemented(self, event: Event) -> None:
        self.trace.unimplemented = event["name"]

    def _compile(self, _event: Event) -> None:
        self.trace.compiles += 1

    def _command(self, event: Event) -> None:
        self.trace.compiles += " -o " in event["line"]

    def _allocate(self, event: Event) -> None:
        self.memory.allocate(event["address"], event["size"])
        self.trace.out_of_memory = None

    def _out_of_memory(self, event: Event) -> None:
        self.trace.out_of_memory = event["size"]

    def _free(self, event: Event) -> None:
        if not self.memory.free(event["address"]):
            self._fault("memory-access-fault", "hipFree", "was given no live allocation")

    def _access(self, event: Event) -> None:
        if not self.memory.holds(event["address"], event["size"]):
            detail = f"of {event['size']:,} bytes does not lie in one live allocation"
            self._fault("memory-access-fault", event["by"], detail)

    def _refuse(self, event: Event) -> None:
        code, reason = _REFUSALS[event["reason"]]
        detail = f"On {self.target.id}, {event['origin']} {reason}."
        self.trace.refusals.append(finding(code, detail, target=self.target.name))

    def _no_kernel(self, event: Event) -> None:
        # Few callers check what <<<...>>> returns, so this is a fault even if the run goes on.
        if self.trace.refusals:
            cause = self.trace.refusals[-1]
            self.trace.faults[cause.code, cause.message] = cause
        else:
            self._fault("code-object-missing-for-target", event["name"], "is not in its library")

    def _kernel(self, event: Event) -> None:
        self.kernels[event["id"]] = Kernel.parse(event["key"], bytes.fromhex(event["metadata"]))
        self.trace.kernels.append(self.kernels[event["id"]])

    def _launch(self, event: Event) -> None:
        kernel, arguments = self.kernels[event["kernel"]], bytes.fromhex(event["arguments"])
        self.trace.launches[self.current_pass] = self.trace.launches.get(self.current_pass, 0) + 1
        for detail in self._shape_faults(kernel, event):
            self._fault("launch-invalid", kernel.name, detail)
        if (short := kernel.argument_bytes - len(arguments)) > 0:
            sizes = f"{kernel.argument_bytes} bytes of arguments, and got {len(arguments)}"
            detail = f"takes {sizes}: {short} too few"
            unused = "unused-argument-missing" in sightings(f"{kernel.name} {detail}".encode())
            self._fault(
                "unused-argument-missing" if unused else "launch-invalid", kernel.name, detail
            )
        for offset in kernel.pointers:
            address = int.from_bytes(arguments[offset : offset + 8], "little")
            if address and not self.memory.holds(address, 0):
                detail = f"got a pointer at argument offset {offset} that is in no live allocation"
                self._fault("memory-access-fault", kernel.name, detail)
            self._check_count(kernel, arguments, self.memory.sizes.get(address, 0))

    def _shape_faults(self, kernel: Kernel, event: Event) -> Iterator[str]:
        items, group, processor = event["items"], event["group"], self.target.processor
        if 0 in items or 0 in group:
            yield f"has an empty grid: {items} work-items in groups of {group}"
            return
        if max(items) >= _WRAP:
            yield f"has a grid of {items} work-items, which does not fit 32 bits"
        if (size := math.prod(group)) > (most := min(kernel.max_group_size, MAX_GROUP_SIZE)):
            yield f"allows {most} work-items in a group, and got {size}"
        if (lds := kernel.lds + event["lds"]) > processor.lds_kib << 10:
            yield f"needs {lds:,} bytes of LDS, and the device has {processor.lds_kib << 10:,}"
        groups = math.ceil(items[1] / group[1])
        if groups > (most := processor.max_groups_y or groups):
            yield f"has {groups:,} work-groups in y, and the device allows {most:,}"

    def _check_count(self, kernel: Kernel, arguments: bytes, size: int) -> None:
        """A kernel that is told a buffer's length modulo 2^32 succeeds on a part of it."""
        for count in (size // element for element in _ELEMENT_SIZES if size // element > _WRAP):
            told = count % _WRAP
            words = (int.from_bytes(arguments[at : at + 4], "little") for at in kernel.words)
            if told >= 1 << 16 and told in words:  # A smaller value could be there by chance.
                detail = f"was told that a buffer of {count:,} elements has {told:,}"
                self._fault("index-overflow", kernel.name, detail)
