"""What MIOpen's log says about its solvers: which apply to a convolution, and which ran."""

import re
from collections.abc import Iterable, Iterator

from rocsmith.findings import Finding, finding
from rocsmith.knowledge import known

_RULES = known("libraries/miopen/rules.yaml")
_FALLBACK = re.compile(_RULES["fallback_solvers"])
_APPLICABLE = re.compile(r"\[SearchForAllSolutions\] ([\w<>-]+): Success")
_PROBED = re.compile(
    r"^probe: solver (\d+)\n(?:(?!probe: ).*\n)*?.*solver_id = ([\w<>-]+)", re.MULTILINE
)
_EVENT = re.compile(
    r"MIOpenDriver (conv[^\n]{1,1000})|Info \[(?:FindSolutionImpl\] ([\w<>-]+)|EvaluateInvokers)"
)
Solvers = dict[str, set[str]]
"""Solver names by the convolution's driver command, or by "" if the log has no command."""


def by_number(log: str) -> dict[int, str]:
    """Return the name of each solver that the probe asked for by its number."""
    return {int(number): name for number, name in _PROBED.findall(log)}


def applicable(log: str) -> set[str]:
    """Return the solvers that MIOpen's search found to apply."""
    return set(_APPLICABLE.findall(log))


def rounds_each_term(solver: str) -> bool:
    return re.match(_RULES["narrow_sum_solvers"], solver) is not None


def applied(logs: Iterable[str]) -> Solvers:
    """Return the solvers that Find tried. Immediate mode asks for only one, so it is ignored."""
    tried: Solvers = {}
    searched = set()
    for log in logs:
        problem = ""
        for event in _EVENT.finditer(log):
            if event[1]:
                problem = event[1].strip()
            elif event[2]:
                tried.setdefault(problem, set()).add(event[2])
            else:
                searched.add(problem)
    return {problem: names for problem, names in tried.items() if problem in searched}


def slow(name: str, target: str, solvers: Solvers) -> Iterator[Finding]:
    """Warn about convolutions to which only the slow fallback solvers apply."""
    problems = [problem for problem, names in solvers.items() if all(map(_FALLBACK.match, names))]
    if problems == [""]:
        yield finding("only-fallback-solvers", f"The workload is {name}.", target=target)
    elif problems:
        detail = (
            f"That holds for {len(problems)} of {len(solvers)} in {name}, as for: {problems[0]}"
        )
        yield finding("only-fallback-solvers", detail, target=target)
