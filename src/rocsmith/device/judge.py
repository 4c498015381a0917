"""Judging the events of one process: whether each request was legal, and how far it got."""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from rocsmith.device import execution
from rocsmith.device.calls import ERRORS, Call, error_name
from rocsmith.device.kernels import Kernel, shortened
from rocsmith.device.launch_checks import pointer_faults, shape_faults, size_faults
from rocsmith.device.observed import Place, Saved, Sighting, Trace
from rocsmith.device.refusals import Explainer
from rocsmith.findings import Finding, Severity, finding
from rocsmith.formats.tree import Tree
from rocsmith.results.cases import Compile
from rocsmith.spec.targets import OVERRIDE, Target, overriding_name
from rocsmith.subjects.contents import is_rocm_library

Event = dict[str, Any]
_SOURCE = re.compile(r"[\w.+-]+\.(?:cl|cpp|hip|s)\b")
_LAST_ERROR = re.compile("GetLastError|PeekAtLastError")
_MOST_LOCATED = 20


class Counts(NamedTuple):
    """One process's counters for one kernel. The layout must match preload.h."""

    launches: int
    executions: int
    instructions: int
    unfinished: int


class Refusal(NamedTuple):
    """A refusal that is a fault unless the program tries again and succeeds."""

    seen: Sighting
    what_happened: str
    has_empty_grid: bool = False


class ProcessJudge:
    """Adds one process's events to a Trace. The event NAME is handled by the method `_NAME`."""

    def __init__(
        self,
        trace: Trace,
        target: Target,
        files: Tree,
        code: str | None,
        locate: execution.Locate | None,
    ) -> None:
        """`code` names the processor whose code the subject's runtime loads for this target."""
        self.trace, self.target, self.locate = trace, target, locate
        device = replace(target.as_sold(), name=code or target.name)
        self.explainer = Explainer(files, target, device)
        self.kernels: dict[int, Kernel] = {}
        self.libraries: list[str] = []
        self.variables: dict[str, str] | None = None
        self.calls: dict[int, Event] = {}
        self.open_calls: set[int] = set()
        self.argument_bytes: dict[str, int] = {}
        self.loading: Event | None = None
        self.unanswered: dict[object, Refusal] = {}
        """The refusals that no retry has made good, by `Call.attempt` or the launch's function."""
        self.buffers: dict[int, str] = {}
        self.current_pass = ""
        self.solver: int | None = None
        self.launched: dict[str, None] = {}
        """The names of the kernels since the pass or the solver began."""
        self.place: Place | None = None
        self.sighted: set[tuple[str, str, Place | None]] = set()
        self.strays: tuple[Call, Sighting] | None = None
        """The last call that had a stray pointer. HIP may go on to refuse it."""
        self.last_refused: list[Sighting] = []
        """The errors of the last call that HIP refused, which hipGetLastError can reveal."""

    def see(self, event: Event) -> None:
        if event["event"] in execution.CODES or event["event"] in execution.UNMODELLED:
            self._wave_went_wrong(event)
        else:
            getattr(self, f"_{event['event'].replace('-', '_')}")(event)

    def finish(self, counts: Iterable[Counts]) -> None:
        """Add the process's counters to the trace, and the faults that only its end shows.

        On a real GPU no kernel is seen, so a launch is named by the function that was called.
        """
        trace = self.trace
        for number, count in enumerate(counts):
            kernel = self.kernels.get(number)
            if count.launches:
                trace.launches[kernel.name if kernel else self._called(number)] += count.launches
            if kernel and count.executions:
                trace.executions[kernel.name] += count.executions
                trace.instructions += count.instructions
                trace.still_executing = kernel if count.unfinished else trace.still_executing
                if count.unfinished and self.place:
                    trace.executing.add(self.place)
        self._add_refusals()
        if self.variables is not None:
            trace.runtimes[tuple(self.libraries)] = self.variables
            trace.explainer = self.explainer
        # HIP 7.2 crashes, where it should refuse, when a file has no code for the device.
        unfinished = (self.calls[function] for function in self.open_calls)
        for call in (call for call in unfinished if call["is_stub"]):
            trace.died_launching = call["file"]
            self._add(self.explainer.fat_binary(call["file"]), call["file"])
        if self.loading:
            self._add(self._unfit_module(self.loading), self.loading["file"])

    def _add(self, found: Finding | None, about: str) -> None:
        if found:
            self._record(Sighting(found, about, self.place))

    def _record(self, seen: Sighting) -> None:
        """Record the first finding of a code about a thing. An error replaces a warning."""
        found, about = seen.found, seen.about
        if found.severity != "error":
            if seen.place and seen.key not in self.trace.faults:
                self.trace.warned[seen.key] = seen.place
        elif seen.place or (*seen.key, None) not in self.sighted:
            self.trace.sightings.append(seen)
        self.sighted.add((*seen.key, seen.place))
        kept = self.trace.faults.setdefault((found.code, about), found)
        if found.severity == "error" and kept.severity != "error":
            self.trace.faults[found.code, about] = found

    def _fault(self, code: str, about: str, detail: str, severity: Severity | None = None) -> None:
        if (code, about, self.place) not in self.sighted:
            text = f"{shortened(about)} {detail}."
            self._add(finding(code, text, target=self.target.name, severity=severity), about)

    # The process and its runtime

    def _place(self, event: Event) -> None:
        self._add_refusals()  # A retry in a later test makes nothing good.
        self.place = Place(event["journal"], event["offset"])

    def _stop(self, why: str) -> None:
        if self.place:
            self.trace.stopped.setdefault(self.place, why)

    def _opened(self, _event: Event) -> None:
        self.variables = {}

    def _variable(self, event: Event) -> None:
        name, _, value = event["entry"].partition("=")
        self.variables = {**(self.variables or {}), name: value}
        device = self.explainer.device
        if name == OVERRIDE and (other := overriding_name(value)):
            device = replace(device, name=other)
            self.trace.device = other
        elif name == "HSA_XNACK" and device.xnack is not None:
            device = replace(device, xnack=device.xnack or value == "1")
        self.explainer = replace(self.explainer, device=device)

    def _library(self, event: Event) -> None:
        if event["path"].startswith("/"):
            self.libraries.append(event["path"])
            self.trace.libraries[event["path"]] = None

    def _used_subject(self, _event: Event) -> None:
        self.trace.used_subject = True

    def _device(self, event: Event) -> None:
        self.trace.device = event["name"]

    def _unmodelled(self, event: Event) -> None:
        self.trace.unmodelled = self.trace.unmodelled or event["what"]
        self._stop(f"The virtual GPU does not model {event['what']}.")

    def _compile(self, event: Event) -> None:
        compiled = Compile(posixpath.basename(event["file"]), event["source"])
        self.trace.compiles[compiled] += 1
        if "failure" in event:
            self.trace.failed_compiles.setdefault(compiled, event["failure"])

    def _command(self, event: Event) -> None:
        self._compile(event | {"source": "".join(_SOURCE.findall(event["line"])[:1])})

    def _out_of_memory(self, event: Event) -> None:
        self.trace.out_of_memory = event["size"]

    def _mapping_refused(self, _event: Event) -> None:
        self.trace.lacked_addresses = True

    def _child_crashed(self, event: Event) -> None:
        self.trace.child_signal = self.trace.child_signal or event["signal"]

    # Any call of HIP

    def _calls_unwatched(self, event: Event) -> None:
        self._fault("refusals-unseen", event["file"], "has no dispatch table that rocsmith knows")

    def _stray_arguments(self, event: Event) -> None:
        call = Call(event["slot"], event["arguments"])
        if found := call.with_strays(event["strays"], self.target.name):
            self.strays = call, Sighting(found, call.name, self.place)
            self._record(self.strays[1])

    def _refused(self, event: Event) -> None:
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
        seen = Sighting(found, about, self.place, was_noticed=bool(event["is_read"]))
        self.last_refused.append(seen)
        if not call.attempt or is_rocm_library(event["file"]):
            self._record(seen)
        else:
            what_happened = f"{call.name} returned {error_name(event['status'])}"
            self._await_retry(call.attempt, Refusal(seen, what_happened))

    def _await_retry(self, attempt: object, refusal: Refusal) -> None:
        earlier = self.unanswered.get(attempt)
        if not earlier or (self.place and earlier.seen.was_noticed):
            self.unanswered[attempt] = refusal

    def _accepted(self, event: Event) -> None:
        self._succeeded(Call(event["slot"], event["arguments"]).attempt)

    def _succeeded(self, attempt: object) -> None:
        if refusal := self.unanswered.pop(attempt, None):
            detail = f"{refusal.what_happened}."
            handled = finding("refusal-handled", detail, target=self.target.name)
            self._add(handled, refusal.seen.about)

    def _add_refusals(self) -> None:
        for refusal in self.unanswered.values():
            if refusal.has_empty_grid and refusal.seen.key not in self.trace.faults:
                self.trace.from_zeros.add(refusal.seen.key)
            self._record(refusal.seen)
        self.unanswered.clear()

    # Loading code

    def _load(self, event: Event) -> None:
        self.loading = event

    def _loaded(self, event: Event) -> None:
        if self.loading and event["status"] and (found := self._unfit_module(self.loading)):
            self.trace.refusals[:] = [found]
        self.loading = None

    def _unfit_module(self, load: Event) -> Finding | None:
        return self.explainer.module(load["file"], bytes.fromhex(load.get("header", "")))

    # Launches

    def _called(self, number: int) -> str:
        call = self.calls.get(number, {"name": "", "file": "the program"})
        return call["name"] or f"A kernel of {call['file']}"

    def _call(self, event: Event) -> None:
        self.calls[event["function"]] = event
        self.open_calls.add(event["function"])
        if "argument_bytes" in event:
            self.argument_bytes[event["name"]] = event["argument_bytes"]

    def _returned(self, event: Event) -> None:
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
                self._add(earlier, file)
            else:
                found = self.explainer.fat_binary(file)
                self._add(found or self.explainer.refused(file, error), file)
        elif not call["name"] and not call["is_stub"] and self.trace.refusals:
            # The function belongs to a module that failed to load.
            self._add(self.trace.refusals[-1], file)
        else:
            refusal = self._refused_launch(self._called(number), event)
            self.last_refused = [refusal.seen]
            self._await_retry(number, refusal)

    def _refused_launch(self, name: str, event: Event) -> Refusal:
        error = error_name(event["status"])
        items, group, lds = event["items"], event["group"], event["lds"]
        given = f"has {items} work-items in groups of {group}, and {lds:,} bytes of dynamic LDS"
        detail = next(shape_faults(self.target.processor, items, group, lds), given)
        what_happened = f"{shortened(name)} {detail}. HIP refused it with {error}"
        found = finding("launch-invalid", f"{what_happened}.", target=self.target.name)
        seen = Sighting(found, name, self.place, was_noticed=bool(event["is_read"]))
        return Refusal(seen, what_happened, has_empty_grid=0 in event["items"])

    def _kernel(self, event: Event) -> None:
        kernels, key = self.trace.kernels, event["key"]
        if key not in kernels:
            kernels[key] = Kernel.parse(
                key, event["machine_code"], bytes.fromhex(event["metadata"])
            )
        self.kernels[event["kernel"]] = kernels[key]

    def _launch(self, event: Event) -> None:
        kernel = self.kernels[event["kernel"]]
        if self.place:
            first = self.trace.first_launches.get(self.place.journal, self.place)
            self.trace.first_launches[self.place.journal] = min(first, self.place)
        if self.current_pass:
            self.trace.passes[self.current_pass] = True
            self.launched[kernel.name] = None
        details = shape_faults(
            self.target.processor,
            items=event["items"],
            group=event["group"],
            lds=event["lds"],
            max_group_size=kernel.max_group_size,
        )
        faults = [("launch-invalid", detail) for detail in details]
        if kernel.name in self.argument_bytes:
            faults += size_faults(kernel, self.argument_bytes.pop(kernel.name))
        for code, detail in faults:
            self._fault(code, kernel.name, detail)
        for code, detail in pointer_faults(kernel, event["arguments"], event["pointees"]):
            # A kernel may never use a stray pointer: one of rocBLAS's is passed a host handle. If
            # it is executed in full, the interpreter will catch any use, so only warn here.
            is_watched = event["is_executed"] and code == "memory-access-fault"
            self._fault(code, kernel.name, detail, "warning" if is_watched else None)

    # The interpreter

    def _over_budget(self, _event: Event) -> None:
        self.trace.is_over_budget = True
        self._stop("The run had more instructions than are executed by default. Use --device cpu.")

    def _wave_went_wrong(self, event: Event) -> None:
        """Record a wave's fault. Locating it is slow, so that is done only for the first ones."""
        if not (self.locate and (kernel := self.kernels.get(event["kernel"]))):
            self._unmodelled({"what": "what a kernel of the HIP runtime does"})
        elif event["event"] in execution.UNMODELLED:
            site = self.locate(kernel, event)
            what = self.trace.skipped[kernel.name] = execution.unmodelled(event, site)
            self._unmodelled({"what": f"{what}, which {shortened(site.kernel)} executes"})
        elif event["event"] not in self.trace.wave_events or self.place:
            is_many = len(self.trace.sightings) + len(self.trace.warned) >= _MOST_LOCATED
            site = execution.Site(kernel.name, "", "", "")
            if event["event"] not in self.trace.wave_events or not is_many:
                site = self.locate(kernel, event)
            self.trace.wave_events.add(event["event"])
            for code, detail in execution.faults(event, site, self.buffers):
                found = finding(code, f"{detail}.", target=self.target.name)
                is_fatal = code in execution.FATAL
                self._record(Sighting(found, kernel.name, self.place, is_fatal=is_fatal))
                self.trace.faults[code, kernel.name] = found

    # The probe

    def _started(self, _event: Event) -> None:
        self.trace.started = True

    def _pass(self, event: Event) -> None:
        self.current_pass = event["name"]
        self.trace.passes[self.current_pass] = False
        self.launched = {}

    def _buffer(self, event: Event) -> None:
        self.buffers[event["address"]] = event["name"]

    def _solver(self, event: Event) -> None:
        self.solver, self.launched = event["id"], {}

    def _result(self, event: Event) -> None:
        saved = Saved(
            name=event["name"],
            file=event["file"],
            pass_=self.current_pass,
            solver=self.solver,
            kernels=tuple(self.launched),
        )
        self.trace.saved.append(saved)

    def _failed(self, event: Event) -> None:
        during = f" in the {self.current_pass} pass" if self.current_pass else ""
        self.trace.failed_call = f"{event['function']} returned status {event['status']}{during}"

    def _done(self, _event: Event) -> None:
        self.trace.finished = True
