"""The evidence `executed`: a workload's kernels, run on the CPU from their IR.

One run captures the IR from the subject's compiler. Another runs the subject as it ships, and
executes a kernel only if IR was captured for its very machine code.
"""

import re
import shutil
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from rocsmith import progress
from rocsmith.device import virtual
from rocsmith.device.kernels import Kernel, shortened
from rocsmith.device.retarget import Retargeted, bitcode_of, retarget
from rocsmith.device.virtual import Level
from rocsmith.findings import ranked
from rocsmith.roots.sandbox import Sandbox
from rocsmith.smoke import problems
from rocsmith.smoke.cases import Case, KernelUse, Run, judge, too_large
from rocsmith.smoke.numerics import Job

MOST_PRODUCTS = 5e7
"""In one pass. Each solver takes some seconds for that many."""
_ROOMY_GIB = 256
_SAMPLED = "so only memory accesses were checked, in the first and last work-groups of each launch."
_OTHER_CODE = Retargeted(None, reason="no captured IR compiles to the machine code that ships")


def execute(job: Job, sandbox: Sandbox, twin: Path | None = None) -> list[Case]:
    """The job's case, then one for each solver that cannot be executed where another can.

    `twin` is the job's module, compiled with its IR.
    """
    with progress.step(f"{job.target} {job.name} on the CPU"), job.machine.scratch() as code:
        sandbox = sandbox.bind(code, virtual.CODE, writable=True)
        captured, note = _capture(job, sandbox, twin), ""
        if why := too_large(captured, job.target):
            # Indexes overflow on the cards of this target that have more memory, too.
            sandbox = sandbox.setting(virtual.memory(_ROOMY_GIB))
            captured = _capture(job, sandbox, twin)
            note = f" {why} The device was given {_ROOMY_GIB} GiB."
        if not captured.trace.finished:
            return [judge(job.name, job.target, [captured])]
        libraries = _retargeted(job, captured, code)
        case, run = _executed(job, sandbox, libraries)
    return _without_skipped(replace(case, reason=f"{case.reason}{note}".strip()), run, libraries)


def _capture(job: Job, sandbox: Sandbox, twin: Path | None) -> Run:
    if job.module:
        sandbox = sandbox.bind(twin, job.subject.tree.resolve(job.module)) if twin else sandbox
    else:
        sandbox = virtual.without_kernel_db(sandbox, job.subject)
    # A leading # keeps clang from printing each change.
    own = job.subject.environment.get("CCC_OVERRIDE_OPTIONS", "#")
    options = {"CCC_OVERRIDE_OPTIONS": f"{own} +-Xclang +-fembed-bitcode=all"}
    sandbox = sandbox.setting({**virtual.at(Level.CAPTURE), **options, "ROCSMITH_CAPTURE": "1"})
    return job.run(sandbox, "capturing the IR")


def _retargeted(job: Job, captured: Run, code: Path) -> dict[int, Retargeted]:
    def one(kernel: Kernel) -> Retargeted:
        bitcode = bitcode_of(code / f"{kernel.key}.co", job.subject.compiler_cache)
        made = retarget(job.machine, kernel, bitcode)
        if made.library:
            shutil.copyfile(made.library, code / f"{kernel.key}.so")
        return made

    kernels = {k.key: k for k in captured.trace.kernels if (code / f"{k.key}.co").exists()}
    return dict(zip(kernels, job.machine.map(one, kernels.values()), strict=True))


def _executed(job: Job, sandbox: Sandbox, libraries: Mapping[int, Retargeted]) -> tuple[Case, Run]:
    unchecked = problems.no_reference(job.workload, MOST_PRODUCTS)
    problem = None if unchecked else problems.problem(job.workload, own_kernel=bool(job.module))
    level = Level.SAMPLE if unchecked else Level.EXECUTE
    run, compared, wrong = job.check(sandbox.setting(virtual.at(level)), "executing", problem)
    runs = [run]
    # A race is harmless only if the result is right whichever wave comes first.
    if problem and not wrong and any(code == "lds-race" for code, _ in run.trace.faults):
        backwards = sandbox.setting(virtual.at(level, waves_reversed=True))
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


def _without_skipped(case: Case, run: Run, libraries: Mapping[int, Retargeted]) -> list[Case]:
    def not_run(whole: Case, kernels: Collection[Kernel]) -> Case:
        skipped = _uses({k: n for k, n in outcomes.items() if k[0] in kernels}, libraries)
        reasons = (f"{shortened(use.name)} cannot be executed: {use.reason}." for use in skipped)
        return replace(
            whole, status="not-run", evidence="compiled", reason=" ".join(reasons), sampled=False
        )

    attempts, outcomes, names = run.trace.attempts, run.trace.outcomes, run.solvers
    case = replace(case, kernels=tuple(_uses(outcomes, libraries)))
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


def _uses(
    outcomes: Mapping[tuple[Kernel, str], int], libraries: Mapping[int, Retargeted]
) -> Iterator[KernelUse]:
    def use(kernel: Kernel, how: str) -> KernelUse:
        if how == "substituted":
            return KernelUse(kernel.name, how, 0, reason="GEMM is computed by a CPU routine")
        made = libraries.get(kernel.key, _OTHER_CODE)
        return KernelUse(kernel.name, how, 0, made.substitutions, made.reason)

    counts: dict[KernelUse, int] = {}
    for (kernel, how), count in outcomes.items():
        counts[use(kernel, how)] = counts.get(use(kernel, how), 0) + count
    return (replace(each, launches=count) for each, count in counts.items())
