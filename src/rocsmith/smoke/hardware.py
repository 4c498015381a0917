"""The evidence `hardware`: the subject's own runtime, on a real GPU."""

from dataclasses import replace

from rocsmith import progress
from rocsmith.errors import MachineError
from rocsmith.roots.sandbox import Sandbox
from rocsmith.smoke import problems
from rocsmith.smoke.cases import Case
from rocsmith.smoke.numerics import Job

MOST_PRODUCTS = 2e10
"""In one pass. NumPy takes some seconds for that many."""


def measure(job: Job, sandbox: Sandbox) -> Case:
    unchecked = problems.no_reference(job.workload, MOST_PRODUCTS)
    with progress.step(f"{job.target} {job.name} on the GPU"):
        problem = None if unchecked else problems.problem(job.workload, own_kernel=bool(job.module))
        run, compared, wrong = job.check(sandbox, "on the GPU", problem)
    if (found := run.trace.device.partition(":")[0]) not in {"", job.target.name}:
        raise MachineError(
            f"The runtime takes the GPU for a {found}, and {job.target.name} was asked for.",
            fix="Unset HSA_OVERRIDE_GFX_VERSION.",
        )
    # The real runtime does not tell of its launches.
    case = job.case([replace(run, trace=replace(run.trace, launches={}))], compared, wrong)
    if case.status == "pass" and unchecked:
        return replace(case, status="not-run", reason=f"It ran without a fault. {unchecked}.")
    return replace(case, evidence="hardware") if found else case
