"""Following the probe through a workload."""

from rocsmith.device.judges.process import Event, Process
from rocsmith.device.observed import Saved


class ProbeJudge:
    def __init__(self, process: Process) -> None:
        self.process, self.trace = process, process.trace
        self.solver: int | None = None

    def on_started(self, _event: Event) -> None:
        self.trace.started = True

    def on_pass(self, event: Event) -> None:
        self.process.current_pass = event["name"]
        self.trace.passes[self.process.current_pass] = False
        self.process.launched = {}

    def on_buffer(self, event: Event) -> None:
        self.process.buffers[event["address"]] = event["name"]

    def on_solver(self, event: Event) -> None:
        self.solver, self.process.launched = event["id"], {}

    def on_result(self, event: Event) -> None:
        saved = Saved(
            name=event["name"],
            file=event["file"],
            pass_=self.process.current_pass,
            solver=self.solver,
            kernels=tuple(self.process.launched),
        )
        self.trace.saved.append(saved)

    def on_failed(self, event: Event) -> None:
        during = f" in the {self.process.current_pass} pass" if self.process.current_pass else ""
        self.trace.failed_call = f"{event['function']} returned status {event['status']}{during}"

    def on_done(self, _event: Event) -> None:
        self.trace.finished = True
