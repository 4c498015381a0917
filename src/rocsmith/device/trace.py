"""Reading the trace of a run. Each process has left one file of events and one of counts."""

import json
import struct
from collections.abc import Callable, Mapping
from pathlib import Path

from rocsmith.device import execution
from rocsmith.device.judges.calls import CallJudge
from rocsmith.device.judges.kernels import Counts, KernelJudge
from rocsmith.device.judges.probe import ProbeJudge
from rocsmith.device.judges.process import Event, Process
from rocsmith.device.judges.runtime import RuntimeJudge
from rocsmith.device.observed import Place, Trace
from rocsmith.formats.tree import Tree, is_regular

__all__ = ["Trace", "read"]
_COUNTS = struct.Struct("4Q")


def read(
    folder: Path,
    trace: Trace,
    files: Tree,
    served: Mapping[str, str],
    locate: execution.Locate | None,
) -> Trace:
    """Add what each process did to a trace. Memory use does not grow with the launches.

    `files` is the tree as the program saw it. `served` maps a target to the one whose code the
    runtime loads for it. `locate` is needed if kernels were executed.
    """
    for events in filter(is_regular, sorted(folder.glob("*.events"))):
        _read_process(events, Process(trace, files, served), locate)
    return trace


def _read_process(events: Path, process: Process, locate: execution.Locate | None) -> None:
    runtime, calls = RuntimeJudge(process), CallJudge(process)
    kernels = KernelJudge(process, locate)

    def move_on(event: Event) -> None:
        calls.add_refusals()  # A retry in a later test makes nothing good.
        process.place = Place(event["journal"], event["offset"])

    handlers: dict[str, Callable[[Event], None]] = {
        name.removeprefix("on_").replace("_", "-"): getattr(judge, name)
        for judge in (runtime, calls, kernels, ProbeJudge(process))
        for name in dir(judge)
        if name.startswith("on_")
    }
    handlers |= dict.fromkeys([*execution.CODES, *execution.UNMODELLED], kernels.wave_went_wrong)
    handlers["place"] = move_on
    with events.open(encoding="utf-8", errors="replace") as lines:
        for line in lines:
            if line.endswith("\n"):  # A process that is killed can leave half a line.
                event = json.loads(line)
                handlers[event["event"]](event)
    counts = events.with_suffix(".counts")
    rows = _COUNTS.iter_unpack(counts.read_bytes() if is_regular(counts) else b"")
    kernels.finish(map(Counts._make, rows), calls.name_of)
    calls.finish()
    runtime.finish()
