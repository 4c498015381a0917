"""Judging what HIP's functions returned."""

import re
from typing import NamedTuple

from rocsmith.device.calls import ERRORS, Call, error_name
from rocsmith.device.judges.process import Event, Process
from rocsmith.device.kernels import shortened
from rocsmith.device.launch_checks import shape_faults
from rocsmith.device.observed import Sighting
from rocsmith.findings import Finding, finding
from rocsmith.subjects.contents import is_rocm_library

_LAST_ERROR = re.compile("GetLastError|PeekAtLastError")


class Refusal(NamedTuple):
    """A refusal that is a fault unless the program tries again and succeeds."""

    seen: Sighting
    what_happened: str
    has_empty_grid: bool = False


class CallJudge:
    def __init__(self, process: Process) -> None:
        self.process, self.trace, self.target = process, process.trace, process.target
        self.calls: dict[int, Event] = {}
        self.open_calls: set[int] = set()
        self.loading: Event | None = None
        self.unanswered: dict[object, Refusal] = {}
        """The refusals that no retry has made good, by `Call.attempt` or the launch's function."""
        self.strays: tuple[Call, Sighting] | None = None
        """The last call that had a stray pointer. HIP may go on to refuse it."""
        self.last_refused: list[Sighting] = []
        """The errors of the last call that HIP refused, which hipGetLastError can reveal."""

    def finish(self) -> None:
        """Add the faults that only the end of the process shows."""
        self.add_refusals()
        # HIP 7.2 crashes, where it should refuse, when a file has no code for the device.
        unfinished = (self.calls[function] for function in self.open_calls)
        for call in (call for call in unfinished if call["is_stub"]):
            self.trace.died_launching = call["file"]
            self.process.add(self._unfit_binary(call["file"]), call["file"])
        if self.loading:
            self.process.add(self._unfit_module(self.loading), self.loading["file"])

    def on_calls_unwatched(self, event: Event) -> None:
        self.process.fault(
            "refusals-unseen", event["file"], "has no dispatch table that rocsmith knows"
        )

    def on_stray_arguments(self, event: Event) -> None:
        call = Call(event["slot"], event["arguments"])
        if found := call.with_strays(event["strays"], self.target.name):
            self.strays = call, Sighting(found, call.name, self.process.place)
            self.process.record(self.strays[1])

    def on_refused(self, event: Event) -> None:
        call = Call(event["slot"], event["arguments"])
        if not _LAST_ERROR.search(call.name):
            self.last_refused = [self.strays[1]] if self.strays and self.strays[0] == call else []
            self.strays = None
        for earlier in self.last_refused:
            earlier.was_noticed |= bool(event["is_read"])
        if not (found := call.refused(event["status"], event["file"], self.target.name)):
            return
        about = call.name
        if self.loading and call.attempt and (unfit := self._unfit_module(self.loading)):
            found, about = unfit, self.loading["file"]
        seen = Sighting(found, about, self.process.place, was_noticed=bool(event["is_read"]))
        self.last_refused.append(seen)
        if not call.attempt or is_rocm_library(event["file"]):
            self.process.record(seen)
        else:
            what_happened = f"{call.name} returned {error_name(event['status'])}"
            self._await_retry(call.attempt, Refusal(seen, what_happened))

    def _await_retry(self, attempt: object, refusal: Refusal) -> None:
        earlier = self.unanswered.get(attempt)
        if not earlier or (self.process.place and earlier.seen.was_noticed):
            self.unanswered[attempt] = refusal

    def on_accepted(self, event: Event) -> None:
        self._succeeded(Call(event["slot"], event["arguments"]).attempt)

    def _succeeded(self, attempt: object) -> None:
        if refusal := self.unanswered.pop(attempt, None):
            detail = f"{refusal.what_happened}."
            handled = finding("refusal-handled", detail, target=self.target.name)
            self.process.add(handled, refusal.seen.about)

    def add_refusals(self) -> None:
        for refusal in self.unanswered.values():
            if refusal.has_empty_grid and refusal.seen.key not in self.trace.faults:
                self.trace.from_zeros.add(refusal.seen.key)
            self.process.record(refusal.seen)
        self.unanswered.clear()

    # Loading code

    def on_load(self, event: Event) -> None:
        self.loading = event

    def on_loaded(self, event: Event) -> None:
        if self.loading and event["status"] and (found := self._unfit_module(self.loading)):
            self.trace.refusals[:] = [found]
        self.loading = None

    def _unfit_binary(self, path: str) -> Finding | None:
        """Explain a refused or fatal launch. HIP looks for every card's code in a fat binary."""
        found = (explainer.fat_binary(path) for explainer in reversed(self.process.explainers))
        return next(filter(None, found), None)

    def _unfit_module(self, load: Event) -> Finding | None:
        return self.process.explainer.module(load["file"], bytes.fromhex(load.get("header", "")))

    # Launches

    def name_of(self, number: int) -> str:
        call = self.calls.get(number, {"name": "", "file": "the program"})
        return call["name"] or f"A kernel of {call['file']}"

    def on_call(self, event: Event) -> None:
        self.calls[event["function"]] = event
        self.open_calls.add(event["function"])
        if "argument_bytes" in event:
            self.process.argument_bytes[event["name"]] = event["argument_bytes"]

    def on_returned(self, event: Event) -> None:
        """Judge a launch's status. A refusal is a fault, unless it is noticed and retried."""
        number, error = event["function"], error_name(event["status"])
        if not (call := self.calls.get(number)):
            return  # The process was forked after the first call.
        self.open_calls.discard(number)
        file = call["file"]
        if not event["status"]:
            self.trace.launchers.add(file)
            if not event["was_ignored"] and not is_rocm_library(file):
                self._succeeded(number)
        elif error in ERRORS["other_cause"] or error == "hipErrorInvalidDevice":
            return
        elif call["is_stub"] and error in ERRORS["no_code"]:
            known = (found for (_, about), found in self.trace.faults.items() if about == file)
            if earlier := next(known, None):
                self.process.add(earlier, file)
            else:
                found = self._unfit_binary(file)
                self.process.add(found or self.process.explainer.refused(file, error), file)
        elif not call["name"] and not call["is_stub"] and self.trace.refusals:
            # The function belongs to a module that failed to load.
            self.process.add(self.trace.refusals[-1], file)
        else:
            refusal = self._refused_launch(self.name_of(number), event)
            self.last_refused = [refusal.seen]
            self._await_retry(number, refusal)

    def _refused_launch(self, name: str, event: Event) -> Refusal:
        error = error_name(event["status"])
        items, group, lds = event["items"], event["group"], event["lds"]
        given = f"has {items} work-items in groups of {group}, and {lds:,} bytes of dynamic LDS"
        detail = next(shape_faults(self.target.processor, items, group, lds), given)
        what_happened = f"{shortened(name)} {detail}. HIP refused it with {error}"
        found = finding("launch-invalid", f"{what_happened}.", target=self.target.name)
        seen = Sighting(found, name, self.process.place, was_noticed=bool(event["is_read"]))
        return Refusal(seen, what_happened, has_empty_grid=0 in event["items"])
