"""The order in which workloads start, so that two do not compile the same kernel at once."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from rocsmith import progress
from rocsmith.engine.pool import Pool
from rocsmith.spec.targets import Target
from rocsmith.spec.workloads import Workload

R = TypeVar("R")


def run_each(
    pool: Pool,
    work: Callable[[Target, Workload], R],
    targets: Sequence[Target],
    workloads: Sequence[Workload],
) -> list[R]:
    """Run each workload on each target. The results are ordered by target, then by workload.

    The first workload of each operation starts first, and compiles the kernels that the others
    share. The rest start in reverse order, as its neighbours in the list are the most similar.
    """
    ops = [workload.op for workload in workloads]
    order = sorted(range(len(ops)), key=lambda at: (at != ops.index(ops[at]), -at))
    tasks = [(target, workload) for workload in order for target in range(len(targets))]
    with progress.counting(len(tasks)) as count:

        def run(task: tuple[int, int]) -> R:
            result = work(targets[task[0]], workloads[task[1]])
            count()
            return result

        results = pool.map(run, tasks)
    done = dict(zip(tasks, results, strict=True))
    return [done[task] for task in sorted(tasks)]
