"""The evidence `executed`: a workload's kernels, run on the CPU from their IR.

One run captures the IR from the subject's compiler. Another runs the subject as it ships, and
executes a kernel only if IR was captured for its very machine code.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from rocsmith import progress
from rocsmith.device import executor
from rocsmith.device.kernels import Kernel, shortened
from rocsmith.device.observed import Trace
from rocsmith.device.testbed import Testbed
from rocsmith.device.virtual import Level
from rocsmith.findings import ranked
from rocsmith.smoke import problems
from rocsmith.smoke.cases import Case, KernelUse, judge
from rocsmith.smoke.diagnosis import Run, too_large
from rocsmith.smoke.numerics import Computation

MOST_PRODUCTS = 5e7
"""The most multiplications in a pass that is executed in full. A solver takes seconds for them."""
_ROOMY_GIB = 256
_SAMPLED = "so only memory accesses were checked, in the first and last work-groups of each launch."
_REASONS_SHOWN = 5


def execute(job: Computation, bed: Testbed, twin: Path | None = None) -> list[Case]:
    """Return the job's case, then one for each solver that cannot be executed where another can.

    `twin` is the job's module, compiled with its IR.
    """
    with progress.step(f"{job.target} {job.name} on the CPU"), bed.cache.scratch() as code:
        bed = bed.with_ir_in(code)
        captured, note = _capture(job, bed, twin), ""
        if why := too_large(captured, job.target):
            # Indexes overflow on the cards of this target that have more memory, too.
            bed = bed.with_gpu(memory_gib=_ROOMY_GIB)
            captured = _capture(job, bed, twin)
            note = f" {why} The device was given {_ROOMY_GIB} GiB."
        if not captured.trace.finished:
            return [judge(job.name, job.target, [captured])]
        case, run = _executed(job, bed)
        return _without_skipped(replace(case, reason=f"{case.reason}{note}".strip()), bed, run)


def _capture(job: Computation, bed: Testbed, twin: Path | None) -> Run:
    if not job.module:
        bed = bed.without_kernel_db()
    elif twin:
        bed = bed.bind(twin, bed.subject.tree.resolve(job.module))
    return job.run(bed.keeping_ir(), "capturing the IR")


def _executed(job: Computation, bed: Testbed) -> tuple[Case, Run]:
    unchecked = problems.no_reference(job.workload, MOST_PRODUCTS)
    problem = None if unchecked else problems.problem(job.workload, own_kernel=bool(job.module))
    bed = bed.with_gpu(level=Level.SAMPLE if unchecked else Level.EXECUTE)
    run, compared, wrong = job.check(bed, "executing", problem)
    runs = [run]
    # A race is harmless only if the result is right whichever wave comes first.
    if problem and not wrong and any(code == "lds-race" for code, _ in run.trace.faults):
        backwards = bed.with_gpu(waves_reversed=True)
        again, _, wrong = job.check(backwards, "executing with the waves reversed", problem)
        runs.append(again)
    case = job.case(runs, compared, wrong)
    if wrong:
        causes = (
            replace(f, severity="error") if f.code == "lds-race" else f for f in case.findings
        )
        case = replace(case, findings=ranked(causes))
    if unchecked:
        case = replace(case, sampled=True, reason=f"{case.reason} {unchecked}, {_SAMPLED}")
    return case if case.status == "not-run" else replace(case, evidence="executed"), run


def _without_skipped(case: Case, bed: Testbed, run: Run) -> list[Case]:
    def not_run(whole: Case, kernels: Collection[Kernel]) -> Case:
        outcomes = Counter({k: n for k, n in run.trace.outcomes.items() if k[0] in kernels})
        reason = why_skipped(kernel_uses(bed, replace(run.trace, outcomes=outcomes)))
        return replace(whole, status="not-run", evidence="compiled", reason=reason, sampled=False)

    attempts, names = run.trace.attempts, run.solvers
    case = replace(case, kernels=tuple(kernel_uses(bed, run.trace)))
    executed = {stage for (stage, _), skipped in attempts.items() if not skipped}
    if any(stage not in executed for stage, _ in attempts):
        return [case if case.status == "fail" else not_run(case, set().union(*attempts.values()))]
    by_solver: dict[str, set[Kernel]] = {}
    for (_, solver), skipped in attempts.items():
        if skipped:
            name = re.sub(r"\W", "", names.get(solver or 0, f"solver{solver}"))
            by_solver.setdefault(name, set()).update(skipped)
    own = (
        not_run(
            Case(f"{case.workload}.{name}", case.target, "not-run", device=case.device), kernels
        )
        for name, kernels in by_solver.items()
    )
    return [case, *own]


def why_skipped(uses: Sequence[KernelUse]) -> str:
    reasons = [f"{shortened(use.name)} cannot be executed: {use.reason}." for use in uses]
    more = len(reasons) - _REASONS_SHOWN
    return " ".join([*reasons[:_REASONS_SHOWN], *[f"Nor can {more} more."] * (more > 0)])


def kernel_uses(bed: Testbed, seen: Trace) -> list[KernelUse]:
    """Say what the CPU executor did with each kernel."""

    def use(kernel: Kernel, how: str) -> KernelUse:
        assert bed.ir_folder
        if how == "substituted":
            return KernelUse(kernel.name, how, 0, reason="GEMM is computed by a CPU routine")
        if made := seen.retargeted.get(kernel.key):
            return KernelUse(kernel.name, how, 0, made.substitutions, made.reason)
        return KernelUse(kernel.name, how, 0, reason=executor.why_no_ir(bed.ir_folder, kernel))

    counts: Counter[KernelUse] = Counter()
    for (kernel, how), count in seen.outcomes.items():
        counts[use(kernel, how)] += count
    return [replace(each, launches=count) for each, count in counts.items()]
