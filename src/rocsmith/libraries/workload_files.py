"""The workloads of a file that a user names."""

import re
import shutil
import tempfile
from pathlib import Path

from rocsmith import progress
from rocsmith.errors import UsageError
from rocsmith.formats.pasted import Pasted
from rocsmith.libraries.mentions import MOST, Mentions
from rocsmith.spec.document import load
from rocsmith.spec.workloads import Workload, WorkloadList

# The key may be misspelt, so a list of mappings that start with "name" or "op" counts too.
_WORKLOAD_LIST = re.compile(
    r"""\n[ \t{]*["']?workloads["']?\s*:\s*[-\[#&]"""
    r"""|\n\w+:[^\n]*\n(?:\s*#.*\n)*\s*- [{ ]*(?:name|op): """
)


def workloads_in(path: Path) -> tuple[Workload, ...]:
    """Read the workloads of a YAML file, or of any text that mentions workloads."""
    if path.is_dir():
        raise UsageError(f"{path} is a folder, and not a file of workloads.")
    mentions, is_yaml = Mentions(), False
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, path.name)
        if not path.is_file():  # A pipe can be read only once.
            with path.open("rb") as pipe, copy.open("wb") as written:
                shutil.copyfileobj(pipe, written)
        with (path if path.is_file() else copy).open("rb") as file:
            for window in Pasted(file).windows():
                is_yaml |= _WORKLOAD_LIST.search(window.text) is not None
                mentions.read(window)
        found = tuple(dict.fromkeys(mentions.workloads().values()))
        if is_yaml or (
            path.suffix in {".yaml", ".yml", ".json"} and not (found or mentions.unreadable)
        ):
            return load(path if path.is_file() else copy, WorkloadList).value.workloads
    if mentions.overflowed:
        raise UsageError(
            f"{path} has more than {MOST:,} distinct workloads.", fix="Split the file."
        )
    if not found:
        reasons = "".join(f"\n  {reason}" for reason in mentions.unreadable[:5])
        fix = "Give workload YAML, or commands or logs of MIOpen, rocBLAS or hipBLASLt."
        raise UsageError(f"{path} has no workload that can be run.{reasons}", fix=fix)
    for note in mentions.notes:
        progress.note(f"{path}: {note}")
    return found
