"""Judging a trace: what the probe got through, and whether each request was legal."""

import bisect
import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgpack

from rocsmith.findings import Finding, catalogue, finding
from rocsmith.spec.targets import Target

Event = dict[str, Any]

MAX_GROUP_SIZE = 1024
_LONGEST_NAME = 100
_WRAP = 1 << 32
_ELEMENT_SIZES = (2, 4)
_REFUSALS = {
    "other-target": ("code-object-missing-for-target", "has no code that this device runs"),
    "other-features": ("target-id-mismatch", "has code for this processor with other features"),
    "stripped": ("code-object-stripped", "was stripped"),
    "not-code": ("code-object-missing-for-target", "is no code object"),
}


@dataclass
class Trace:
    """What one process did."""

    finished: bool = False
    compiles: int = 0
    launches: dict[str, int] = field(default_factory=dict)
    """How many there were in each pass."""
    kernels: set[str] = field(default_factory=set)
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


@dataclass(frozen=True)
class _Kernel:
    name: str
    max_group_size: int
    lds: int
    argument_bytes: int
    pointers: tuple[int, ...]
    """The offsets of the arguments that point to global memory."""
    words: tuple[int, ...]
    """The offsets of the 32-bit values, alone or in a structure."""

    @classmethod
    def parse(cls, packed: str) -> "_Kernel":
        metadata = msgpack.unpackb(bytes.fromhex(packed))
        given = [a for a in metadata.get(".args", ()) if not a[".value_kind"].startswith("hidden")]
        return cls(
            metadata[".name"],
            metadata.get(".max_flat_workgroup_size") or MAX_GROUP_SIZE,
            metadata.get(".group_segment_fixed_size", 0),
            max((a[".offset"] + a[".size"] for a in given), default=0),
            tuple(a[".offset"] for a in given if a[".value_kind"] == "global_buffer"),
            tuple(
                at
                for a in given
                if a[".value_kind"] == "by_value" and a[".size"] != 8
                for at in range(a[".offset"], a[".offset"] + a[".size"] - 3, 4)
            ),
        )


class _Judge:
    def __init__(self, target: Target) -> None:
        self.target = target
        self.trace = Trace()
        self.memory = _Memory()
        self.kernels: dict[int, _Kernel] = {}
        self.current_pass = ""

    def see(self, event: Event) -> None:
        getattr(self, f"_{event['event'].replace('-', '_')}")(event)

    def _fault(self, code: str, about: str, detail: str) -> None:
        if (code, about) not in self.trace.faults:
            shown = about if len(about) <= _LONGEST_NAME else f"{about[:_LONGEST_NAME]}..."
            found = finding(code, f"{shown} {detail}.", target=self.target.name)
            self.trace.faults[code, about] = found

    def _pass(self, event: Event) -> None:
        self.current_pass = event["name"]
        self.trace.launches[self.current_pass] = 0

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
            self._fault("memory-access-fault", "A copy or fill", detail)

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
        self.kernels[event["id"]] = _Kernel.parse(event["metadata"])

    def _launch(self, event: Event) -> None:
        kernel, arguments = self.kernels[event["kernel"]], bytes.fromhex(event["arguments"])
        self.trace.kernels.add(kernel.name)
        self.trace.launches[self.current_pass] = self.trace.launches.get(self.current_pass, 0) + 1
        for detail in self._shape_faults(kernel, event):
            self._fault("launch-invalid", kernel.name, detail)
        if (short := kernel.argument_bytes - len(arguments)) > 0:
            sizes = f"{kernel.argument_bytes} bytes of arguments, and got {len(arguments)}"
            detail = f"takes {sizes}: {short} too few"
            known = catalogue()["unused-argument-missing"].signatures
            unused = any(each.match(f"{kernel.name} {detail}") for each in known)
            self._fault(
                "unused-argument-missing" if unused else "launch-invalid", kernel.name, detail
            )
        for offset in kernel.pointers:
            address = int.from_bytes(arguments[offset : offset + 8], "little")
            if address and not self.memory.holds(address, 0):
                detail = f"got a pointer at argument offset {offset} that is in no live allocation"
                self._fault("memory-access-fault", kernel.name, detail)
            self._check_count(kernel, arguments, self.memory.sizes.get(address, 0))

    def _shape_faults(self, kernel: _Kernel, event: Event) -> Iterator[str]:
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

    def _check_count(self, kernel: _Kernel, arguments: bytes, size: int) -> None:
        """A kernel that is told a buffer's length modulo 2^32 succeeds on a part of it."""
        for count in (size // element for element in _ELEMENT_SIZES if size // element > _WRAP):
            told = count % _WRAP
            words = (int.from_bytes(arguments[at : at + 4], "little") for at in kernel.words)
            if told >= 1 << 16 and told in words:  # A smaller value could be there by chance.
                detail = f"was told that a buffer of {count:,} elements has {told:,}"
                self._fault("index-overflow", kernel.name, detail)
