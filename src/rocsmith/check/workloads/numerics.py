"""A case whose results are compared with NumPy's. The CPU and a GPU share all of this."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rocsmith.check.running.diagnosis import Run
from rocsmith.check.workloads import problems, tolerance
from rocsmith.check.workloads.cases import judge
from rocsmith.check.workloads.problems import Problem
from rocsmith.device import probe
from rocsmith.device.kernels import shortened
from rocsmith.device.testbed import Testbed
from rocsmith.findings import Finding, finding
from rocsmith.libraries.library import Library, Solver
from rocsmith.results.cases import Case, Comparison
from rocsmith.spec.targets import Target
from rocsmith.spec.workloads import Conv, Workload

_DATA = "/tmp/data"
_KERNELS_SHOWN = 8


@dataclass(frozen=True)
class Computation:
    """A workload on a target, computed by a library or by a code object."""

    target: Target
    name: str
    workload: Workload
    library: Library
    timeout: float
    module: str | None = None
    """A code object that computes the workload. The library's probe then only launches it."""

    def problem(self) -> Problem:
        if self.module:
            return problems.problem(self.workload, own_kernel=True)
        narrowest = self.library.narrowest_type(self.target, self.workload)
        return problems.problem(self.workload, narrowest=narrowest)

    def run(self, bed: Testbed, title: str, *options: str) -> Run:
        mode = self.library.computing_mode(self.workload)
        command = probe.workload_command(bed.subject, self.workload, self.library, mode)
        command += options
        if self.module:
            command.append(f"module={self.module}")
        bed = bed.setting({**self.library.log.for_workloads, **mode.environment})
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
        return (
            run,
            [comparison for comparison, _ in compared],
            [found for _, found in compared if found],
        )

    def case(
        self, runs: Sequence[Run], comparisons: Sequence[Comparison], wrong: Sequence[Finding]
    ) -> Case:
        case, log = judge(self.name, self.target, runs), runs[0].finished.output
        missed = self.library.solvers_missed(log)
        if missed and not case.observed.obstacle:
            solvers = ", ".join(sorted(missed))
            case = case.observing(
                obstacle=f"{self.library.name} can pick {solvers}, but did not offer to run it."
            )
        return replace(case, comparisons=tuple(comparisons)).with_findings(*wrong)

    def _compare(
        self, run: Run, problem: Problem, data: Path
    ) -> Iterator[tuple[Comparison, Finding | None]]:
        solvers = self.library.solvers_run(run.finished.output)
        for saved in run.trace.saved:
            if self.module:
                solver = Solver(Path(self.module).name)
            else:
                solver = solvers.get(saved.solver, Solver(f"solver {saved.solver}"))
            expected = problem.expected[saved.name]
            if solver.rounds_each_term:
                expected = expected.rounding_each_term()
            actual = (data / saved.file).read_bytes()
            worst = tolerance.compare(expected, actual, self.workload.dtype)
            # The probe writes a convolution's gradients over the tensors that they belong to.
            gradient = isinstance(self.workload, Conv) and saved.name != "y"
            name = f"d{saved.name}" if gradient else saved.name
            detail = (
                f"In the {saved.pass_} pass of {self.name}, {solver.name} gives "
                f"{worst.actual:.9g} for {name}{list(worst.index)}, and {worst.expected:.9g} is "
                f"expected, within {worst.tolerance:.2g}. "
                f"{worst.wrong:,} of {expected.values.size:,} are wrong.{_naming(saved.kernels)}"
            )
            found = finding("wrong-result", detail, target=self.target.name)
            share = round(min(worst.share, 1e30), 3)
            yield Comparison(saved.pass_, solver.name, name, share), found if worst.wrong else None


def _naming(kernels: Sequence[str]) -> str:
    """Return a sentence that names the kernels behind a result. Only the CPU level knows them."""
    names = list(dict.fromkeys(map(shortened, kernels)))
    if len(names) <= 1:
        return f" The kernel {names[0]} computed it." if names else ""
    more = f" and {len(names) - _KERNELS_SHOWN} more" if len(names) > _KERNELS_SHOWN else ""
    return f" The kernels {', '.join(names[:_KERNELS_SHOWN])}{more} computed it."
