"""A case whose results are compared with NumPy's. The CPU and a GPU share all of this."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rocsmith.check.diagnosis import Run
from rocsmith.check.workloads import tolerance
from rocsmith.check.workloads.cases import judge
from rocsmith.check.workloads.problems import Problem
from rocsmith.device import probe
from rocsmith.device.kernels import shortened
from rocsmith.device.observed import Saved
from rocsmith.device.testbed import Testbed
from rocsmith.findings import Finding, finding
from rocsmith.libraries.miopen.log import LOGGING
from rocsmith.results.cases import Case, Comparison
from rocsmith.spec.targets import Target
from rocsmith.spec.workloads import Conv, Gemm, Workload

_DATA = "/tmp/data"
_BLAS_NAMES = {"rocblas": "rocBLAS", "hipblaslt": "hipBLASLt"}
_KERNELS_SHOWN = 8
_APPLIES = re.compile(r"\[SearchForAllSolutions\] ([\w<>-]+): Success")


@dataclass(frozen=True)
class Computation:
    """A workload on a target: through its library, or else by the code object `module`.

    A GEMM goes through the first of its libraries.
    """

    target: Target
    name: str
    workload: Workload
    timeout: float
    module: str | None = None

    def run(self, bed: Testbed, title: str, *options: str) -> Run:
        command = [*probe.workload_command(bed.subject, self.workload, "every"), *options]
        command += [f"module={self.module}"] if self.module else []
        bed = bed.setting({**LOGGING, "MIOPEN_FIND_MODE": "NORMAL"})
        done, seen = bed.run(command, timeout=self.timeout)
        return Run(f"{self.name} on {self.target}, {title}", done, seen)

    def check(
        self, bed: Testbed, title: str, problem: Problem | None
    ) -> tuple[Run, list[Comparison], list[Finding]]:
        """Run with the problem's data, and compare each result."""
        if problem is None:
            return self.run(bed, title), [], []
        dtype = self.workload.dtype
        with bed.cache.scratch() as data:
            for name, values in problem.inputs.items():
                (data / name).write_bytes(tolerance.encode(values, dtype))
            run = self.run(bed.bind(data, _DATA, writable=True), title, f"data={_DATA}")
            compared = list(self._compare(run, problem, data))
        return run, [each for each, _ in compared], [found for _, found in compared if found]

    def case(
        self, runs: Sequence[Run], comparisons: Sequence[Comparison], wrong: Sequence[Finding]
    ) -> Case:
        case, log = judge(self.name, self.target, runs), runs[0].finished.output
        missed = set(_APPLIES.findall(log)) - set(runs[0].solvers.values())
        if missed and not case.observed.obstacle:
            solvers = ", ".join(sorted(missed))
            case = case.observing(
                obstacle=f"MIOpen can pick {solvers}, but did not offer to run it."
            )
        return replace(case, comparisons=tuple(comparisons)).with_findings(*wrong)

    def _compare(
        self, run: Run, problem: Problem, data: Path
    ) -> Iterator[tuple[Comparison, Finding | None]]:
        for saved in run.trace.saved:
            solver = self._solver(saved, run.solvers)
            expected = problem.expected[saved.name].by(solver)
            actual = (data / saved.file).read_bytes()
            worst = tolerance.compare(expected, actual, self.workload.dtype)
            # The probe writes a convolution's gradients over the tensors that they belong to.
            gradient = isinstance(self.workload, Conv) and saved.name != "y"
            name = f"d{saved.name}" if gradient else saved.name
            detail = (
                f"In the {saved.pass_} pass of {self.name}, {solver} gives {worst.actual:.9g} for "
                f"{name}{list(worst.index)}, and {worst.expected:.9g} is expected, within "
                f"{worst.tolerance:.2g}. {worst.wrong:,} of {expected.values.size:,} are wrong."
                f"{_naming(saved.kernels)}"
            )
            found = finding("wrong-result", detail, target=self.target.name)
            share = round(min(worst.share, 1e30), 3)
            yield Comparison(saved.pass_, solver, name, share), found if worst.wrong else None

    def _solver(self, saved: Saved, names: dict[int, str]) -> str:
        if self.module:
            return Path(self.module).name
        if isinstance(self.workload, Gemm):
            return _BLAS_NAMES[self.workload.through[0]]
        if saved.solver is None:
            return "MIOpen's LSTM"
        return names.get(saved.solver, f"solver {saved.solver}")


def _naming(kernels: Sequence[str]) -> str:
    """Return a sentence that names the kernels behind a result. Only the CPU level knows them."""
    names = list(dict.fromkeys(map(shortened, kernels)))
    if len(names) <= 1:
        return f" The kernel {names[0]} computed it." if names else ""
    more = f" and {len(names) - _KERNELS_SHOWN} more" if len(names) > _KERNELS_SHOWN else ""
    return f" The kernels {', '.join(names[:_KERNELS_SHOWN])}{more} computed it."
