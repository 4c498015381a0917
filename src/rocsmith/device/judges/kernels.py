"""Judging the launches that reached a card, and what their waves did."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from rocsmith.device import execution
from rocsmith.device.judges.process import Event, Process
from rocsmith.device.kernels import Kernel, shortened
from rocsmith.device.launch_checks import pointer_faults, shape_faults, size_faults
from rocsmith.device.observed import Sighting
from rocsmith.findings import finding
from rocsmith.results.verdict import CPU_OPTION
from rocsmith.spec.targets import Target

_MOST_LOCATED = 20


class Counts(NamedTuple):
    """One process's counters for one kernel. The layout must match preload.h."""

    launches: int
    executions: int
    instructions: int
    unfinished: int


class KernelJudge:
    def __init__(self, process: Process, locate: execution.Locate | None) -> None:
        self.process, self.trace, self.target = process, process.trace, process.target
        self.locate = locate
        self.kernels: dict[int, Kernel] = {}
        self.runtime_kernels: dict[int, Kernel] = {}
        self.card_of: dict[int, int] = {}
        """The index of the card that each kernel is loaded on."""

    def finish(self, counts: Iterable[Counts], name_of: Callable[[int], str]) -> None:
        """Add the process's counters to the trace.

        On a real GPU no kernel is seen, so `name_of` names a launch by the function that made it.
        """
        trace = self.trace
        for number, count in enumerate(counts):
            kernel = self.kernels.get(number)
            if count.launches:
                trace.launches[kernel.name if kernel else name_of(number)] += count.launches
                trace.launches_by_card[self.card_of.get(number, 0)] += count.launches
            if kernel and count.executions:
                trace.executions[kernel.name] += count.executions
                trace.instructions += count.instructions
                trace.still_executing = kernel if count.unfinished else trace.still_executing
                if count.unfinished and self.process.place:
                    trace.executing.add(self.process.place)

    def on_kernel(self, event: Event) -> None:
        self.card_of[event["kernel"]] = event["card"]
        if symbol := event.get("runtimes_own"):
            self.runtime_kernels[event["kernel"]] = Kernel(symbol.removesuffix(".kd"))
            return
        kernels, key = self.trace.kernels, event["key"]
        if key not in kernels:
            kernels[key] = Kernel.parse(
                key, event["machine_code"], bytes.fromhex(event["metadata"])
            )
        self.kernels[event["kernel"]] = kernels[key]

    def _card(self, event: Event) -> Target:
        return self.trace.cards[self.card_of[event["kernel"]]]

    def _elsewhere(self, event: Event) -> str:
        """Return words that name a kernel's card, unless that is the one under test."""
        index = self.card_of[event["kernel"]]
        is_under_test = index == len(self.trace.cards) - 1
        return "" if is_under_test else f", on card {index}, a {self._card(event).name}"

    def on_launch(self, event: Event) -> None:
        kernel = self.kernels[event["kernel"]]
        if self.process.place:
            first = self.trace.first_launches.get(self.process.place.journal, self.process.place)
            self.trace.first_launches[self.process.place.journal] = min(first, self.process.place)
        if self.process.current_pass:
            self.trace.passes[self.process.current_pass] = True
            self.process.launched[kernel.name] = None
        details = shape_faults(
            self._card(event).processor,
            items=event["items"],
            group=event["group"],
            lds=event["lds"],
            max_group_size=kernel.max_group_size,
        )
        faults = [("launch-invalid", detail) for detail in details]
        if kernel.name in self.process.argument_bytes:
            faults += size_faults(kernel, self.process.argument_bytes.pop(kernel.name))
        for code, detail in faults:
            self.process.fault(code, kernel.name, detail + self._elsewhere(event))
        for code, detail in pointer_faults(kernel, event["arguments"], event["pointees"]):
            # A kernel may never use a stray pointer: one of rocBLAS's is passed a host handle. If
            # it is executed in full, the interpreter will catch any use, so only warn here.
            is_watched = event["is_executed"] and code == "memory-access-fault"
            self.process.fault(
                code,
                kernel.name,
                detail + self._elsewhere(event),
                "warning" if is_watched else None,
            )

    # The interpreter

    def on_over_budget(self, _event: Event) -> None:
        self.trace.is_over_budget = True
        self.process.stop(
            f"The run had more instructions than are executed by default. Use {CPU_OPTION}."
        )

    def wave_went_wrong(self, event: Event) -> None:
        """Record a wave's fault. Locating it is slow, so that is done only for the first ones."""
        assert self.locate
        number = event["kernel"]
        kernel, card = self.kernels.get(number) or self.runtime_kernels[number], self._card(event)
        if event["event"] in execution.UNMODELLED:
            site = self.locate(card, kernel, event)
            what = self.trace.skipped[kernel.name] = execution.unmodelled(event, site)
            self.process.unmodelled(f"{what}, which {shortened(site.kernel)} executes")
        elif number in self.runtime_kernels:
            site = self.locate(card, kernel, event)
            _, detail = next(execution.faults(event, site, self.process.buffers))
            self.process.unmodelled(f"what a kernel of the runtime needs: {detail}")
        elif event["event"] not in self.trace.wave_events or self.process.place:
            is_many = len(self.trace.sightings) + len(self.trace.warned) >= _MOST_LOCATED
            site = execution.Site(kernel.name, "", "", "")
            if event["event"] not in self.trace.wave_events or not is_many:
                site = self.locate(card, kernel, event)
            self.trace.wave_events.add(event["event"])
            for code, detail in execution.faults(event, site, self.process.buffers):
                found = finding(code, f"{detail}{self._elsewhere(event)}.", target=self.target.name)
                is_fatal = code in execution.FATAL
                self.process.record(
                    Sighting(found, kernel.name, self.process.place, is_fatal=is_fatal)
                )
                self.trace.faults[code, kernel.name] = found
