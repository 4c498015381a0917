"""Where the log of each case goes in an output folder."""

import itertools
from collections.abc import Callable

from rocsmith.results.cases import Case
from rocsmith.results.result import Result


def log_paths(result: Result) -> tuple[str, ...]:
    """Return the path of each case's log. A result that was not written gets the usual ones."""
    return result.log_paths or tuple(log_path(case) for case in result.cases)


def log_path(case: Case, *, folder: str = "logs") -> str:
    name = case.workload
    if not case.observed.is_automatic and case.observed.level != "compiled":
        name += f".{case.observed.level}"
    if not case.kernel_db:
        name += ".no-kernel-db"
    return f"{folder}/{case.device.replace(':', '-')}/{name}.log"


def free_log_path(case: Case, *, is_taken: Callable[[str], bool]) -> str:
    """Return the first path for a case's log that is free, in logs, logs-2, logs-3 and so on."""
    folders = itertools.chain(["logs"], (f"logs-{number}" for number in itertools.count(2)))
    paths = (log_path(case, folder=folder) for folder in folders)
    return next(path for path in paths if not is_taken(path))
