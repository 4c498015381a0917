"""Reading the trace of a run. Each process has left one file of events and one of counts."""

import json
from array import array
from collections.abc import Mapping
from pathlib import Path

from rocsmith.device.judge import ProcessJudge
from rocsmith.device.observed import Trace
from rocsmith.formats.tree import Tree, is_regular
from rocsmith.spec.targets import Target

__all__ = ["Trace", "read"]


def read(
    folder: Path, target: Target, files: Tree, served: Mapping[str, str] | None = None
) -> Trace:
    """`files` is the tree as the program saw it. Memory use does not grow with the launches."""
    trace = Trace()
    for events in filter(is_regular, sorted(folder.glob("*.events"))):
        judge = ProcessJudge(trace, target, files, (served or {}).get(target.name))
        with events.open(encoding="utf-8", errors="replace") as lines:
            for line in lines:
                if line.endswith("\n"):  # A process that is killed can leave half a line.
                    judge.see(json.loads(line))
        counts = events.with_suffix(".counts")
        judge.finish(array("Q", counts.read_bytes() if is_regular(counts) else b""))
    return trace
