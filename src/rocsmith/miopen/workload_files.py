"""The workloads of a file that a user names."""

import io
import re
from pathlib import Path

from rocsmith import progress
from rocsmith.errors import UsageError
from rocsmith.formats.pasted import Pasted
from rocsmith.miopen.mentions import Mentions
from rocsmith.spec.document import load
from rocsmith.spec.workloads import Workload, WorkloadList

_WORKLOAD_LIST = re.compile(r"""\n[ \t{]*["']?workloads["']?\s*:\s*[-\[#&]""")


def workloads_in(path: Path) -> tuple[Workload, ...]:
    """Read the workloads of a YAML file, or of any text that mentions workloads."""
    mentions, is_yaml = Mentions(), not path.is_file()
    with path.open("rb") if path.is_file() else io.BytesIO() as file:
        for window in Pasted(file).windows():
            is_yaml |= _WORKLOAD_LIST.search(window.text) is not None
            mentions.read(window)
    found = tuple(dict.fromkeys(mentions.workloads().values()))
    if is_yaml or (
        not (found or mentions.unreadable) and path.suffix in {".yaml", ".yml", ".json"}
    ):
        return load(path, WorkloadList).value.workloads
    if not found:
        reasons = "".join(f"\n  {each}" for each in mentions.unreadable[:5])
        fix = "Give workload YAML, or text with MIOpenDriver lines, database keys or API traces."
        raise UsageError(f"{path} has no workload that can be run.{reasons}", fix=fix)
    for reason in mentions.unreadable:
        progress.note(f"Left out of {path}: {reason}")
    return found
