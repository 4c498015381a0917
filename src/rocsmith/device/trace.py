"""Reading the trace of a run. Each process has left one file of events and one of counts."""

import json
import struct
from pathlib import Path

from rocsmith.device.execution import Locate
from rocsmith.device.judge import Counts, ProcessJudge
from rocsmith.device.observed import Trace
from rocsmith.formats.tree import Tree, is_regular
from rocsmith.spec.targets import Target

__all__ = ["Trace", "read"]
_COUNTS = struct.Struct("4Q")


def read(
    folder: Path,
    trace: Trace,
    target: Target,
    files: Tree,
    served: str | None,
    locate: Locate | None,
) -> Trace:
    """Add what each process did to a trace. Memory use does not grow with the launches.

    `files` is the tree as the program saw it. `served` names the processor whose code the runtime
    loads for this target. `locate` is needed if kernels were executed.
    """
    for events in filter(is_regular, sorted(folder.glob("*.events"))):
        judge = ProcessJudge(trace, target, files, code=served, locate=locate)
        with events.open(encoding="utf-8", errors="replace") as lines:
            for line in lines:
                if line.endswith("\n"):  # A process that is killed can leave half a line.
                    judge.see(json.loads(line))
        counts = events.with_suffix(".counts")
        rows = _COUNTS.iter_unpack(counts.read_bytes() if is_regular(counts) else b"")
        judge.finish(map(Counts._make, rows))
    return trace
