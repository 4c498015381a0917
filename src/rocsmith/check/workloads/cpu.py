"""The evidence `executed`: a workload's machine code, run by the interpreter."""

from dataclasses import replace

from rocsmith import progress
from rocsmith.check.running.diagnosis import too_large
from rocsmith.check.workloads import problems
from rocsmith.check.workloads.numerics import Computation
from rocsmith.device.testbed import Testbed
from rocsmith.device.virtual import Level
from rocsmith.findings import ranked
from rocsmith.results.cases import Case

MOST_PRODUCTS = 5e7
"""The most multiplications in a pass that is executed in full. A solver takes seconds for them."""
BUDGET = 10**9
"""How many instructions --device auto executes, which takes about ten seconds on one core."""
ONLY_LAUNCHED = "So its kernels were only launched, and none computed."
_ROOMY_GIB = 256
_SAMPLED = "so only memory accesses were checked, in the first and last work-groups of each launch."


def execute(job: Computation, bed: Testbed) -> Case:
    with progress.step(f"{job.target} {job.name} on the CPU"):
        unchecked = problems.no_reference(job.workload, MOST_PRODUCTS)
        problem = None if unchecked else job.problem()
        bed = bed.with_gpu(level=Level.SAMPLE if unchecked else Level.EXECUTE)
        run, compared, wrong = job.check(bed, "executing", problem)
        notes = [f"{unchecked}, {_SAMPLED}"] if unchecked else []
        if why := too_large(run, job.target):
            # The target may have cards with more memory, on which an index could overflow.
            bed = bed.with_gpu(memory_gib=_ROOMY_GIB)
            run, compared, wrong = job.check(bed, "executing with more memory", problem)
            notes.append(f"{why} The device was given {_ROOMY_GIB} GiB.")
        runs = [run]
        # A race is harmless only if the result is right whichever wave comes first.
        if problem and not wrong and "lds-race" in run.trace.wave_events:
            backwards = bed.with_gpu(waves_reversed=True)
            again, _, wrong = job.check(backwards, "executing with the waves reversed", problem)
            runs.append(again)
    case = job.case(runs, compared, wrong)
    if wrong:
        causes = (
            replace(found, severity="error") if found.code == "lds-race" else found
            for found in case.findings
        )
        case = replace(case, findings=ranked(causes))
    if case.evidence != "executed":
        return case
    return replace(case, sampled=bool(unchecked)).noting(*notes)
