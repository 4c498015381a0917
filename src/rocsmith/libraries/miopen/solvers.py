"""The solvers that applied to each convolution, from MIOpen's log."""

import re
from collections.abc import Iterable, Iterator

from rocsmith.findings import Finding, finding
from rocsmith.knowledge import known

_FALLBACK = re.compile(known("libraries/miopen/rules.yaml")["fallback_solvers"])
_EVENT = re.compile(
    r"MIOpenDriver (conv[^\n]{1,1000})|Info \[(?:FindSolutionImpl\] ([\w<>-]+)|EvaluateInvokers)"
)
Solvers = dict[str, set[str]]
"""By the convolution's driver command, or by "" if the log has none."""


def applied(logs: Iterable[str]) -> Solvers:
    """Only Find tries every solver. Immediate mode asks for one, so it does not count."""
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
    problems = [each for each, names in solvers.items() if all(map(_FALLBACK.match, names))]
    if problems == [""]:
        yield finding("only-fallback-solvers", f"The workload is {name}.", target=target)
    elif problems:
        detail = (
            f"That holds for {len(problems)} of {len(solvers)} in {name}, as for: {problems[0]}"
        )
        yield finding("only-fallback-solvers", detail, target=target)
