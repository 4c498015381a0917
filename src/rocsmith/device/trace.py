"""Judging a trace: what the probe got through, and whether each request was legal."""

import json
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rocsmith.device.kernels import Kernel, shortened
from rocsmith.device.launch_checks import WRAP, Memory, argument_faults, shape_faults
from rocsmith.findings import Finding, finding
from rocsmith.spec.targets import Target

Event = dict[str, Any]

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


class _Judge:
    def __init__(self, target: Target) -> None:
        self.target = target
        self.trace = Trace()
        self.memory = Memory()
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
        if event["address"] < event["region"] and event["region_size"] >= WRAP // 2:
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
        shape = event["items"], event["group"], event["lds"]
        for detail in shape_faults(kernel, self.target.processor, *shape):
            self._fault("launch-invalid", kernel.name, detail)
        for code, detail in argument_faults(kernel, arguments, self.memory):
            self._fault(code, kernel.name, detail)
