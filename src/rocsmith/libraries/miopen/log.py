"""Switching MIOpen's log on, and reading it."""

import re

from rocsmith.findings import errors_in, in_log

FIND_SETTINGS = {"normal": {"MIOPEN_FIND_MODE": "NORMAL"}}
# A missing model is logged at this level only.
LOGGING = {"MIOPEN_LOG_LEVEL": "6"}
# Find goes on after a solver fails, so the run succeeds and only the log tells.
LOGGED_ERROR = re.compile(r"^MIOpen(?:\(\w+\))?:? (?:Error|Fatal)\b.*", re.MULTILINE)
_SOLVER = re.compile(
    r"^probe: solver (\d+)\n(?:(?!probe: ).*\n)*?.*solver_id = ([\w<>-]+)", re.MULTILINE
)
_CHATTER = re.compile(r"^MIOpen\(\w+\): Info2? (?!.*(?:\.model|Exception|Error)).*\n", re.MULTILINE)


def solvers_in(output: str) -> dict[int, str]:
    """Return the name of each solver that the probe asked for by its number."""
    return {int(number): name for number, name in _SOLVER.findall(output)}


def without_chatter(output: str) -> str:
    """Drop the information lines that show no fault."""
    return _CHATTER.sub("", output)


def logged_error(log: str) -> str:
    """Return a sentence that quotes MIOpen's first error, unless that is known to be harmless."""
    lines = (match[0] for match in LOGGED_ERROR.finditer(log))
    logged = next((line for line in lines if not in_log(line) or errors_in(in_log(line))), None)
    return f" The log says: {logged[:300]}" if logged else ""
