"""The evidence `hardware`: the subject's own runtime, on a real GPU."""

from dataclasses import replace

from rocsmith import progress
from rocsmith.check.running.diagnosis import Run
from rocsmith.check.workloads import problems
from rocsmith.check.workloads.numerics import Computation
from rocsmith.device.testbed import Testbed
from rocsmith.errors import MachineError
from rocsmith.results.cases import Case
from rocsmith.spec.targets import Target

MOST_PRODUCTS = 2e10
"""The most multiplications in a pass that is compared. NumPy takes seconds for them."""


def measure(job: Computation, bed: Testbed) -> Case:
    unchecked = problems.no_reference(job.workload, MOST_PRODUCTS)
    with progress.step(f"{job.target} {job.name} on the GPU"):
        problem = None if unchecked else job.problem()
        run, compared, wrong = job.check(bed, "on the GPU", problem)
    check_card(run, job.target)
    # Only the virtual GPU sees which pass a launch belongs to.
    case = job.case([replace(run, trace=replace(run.trace, passes={}))], compared, wrong)
    if unchecked and not case.observed.obstacle:
        return case.observing(obstacle=f"The workload ran without a fault. {unchecked}.")
    return case


def check_card(run: Run, target: Target) -> None:
    """Raise MachineError if the runtime took the GPU for another target."""
    if (found := run.trace.device.partition(":")[0]) not in {"", target.name}:
        raise MachineError(
            f"The runtime takes the GPU for a {found}, and {target.name} was asked for.",
            fix="Unset HSA_OVERRIDE_GFX_VERSION.",
        )
