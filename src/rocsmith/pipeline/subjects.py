"""Checking a subject that is named on the command line."""

from collections.abc import Sequence

from rocsmith.build.inputs import Inputs
from rocsmith.errors import UsageError
from rocsmith.pipeline import stack
from rocsmith.pipeline.result import Result
from rocsmith.pipeline.stack import CasesFailedError
from rocsmith.roots.machine import Machine
from rocsmith.roots.subject import Subject
from rocsmith.smoke.suite import check_real_runtime, smoke
from rocsmith.spec.project import Project
from rocsmith.spec.workloads import Workload


def smoke_test(
    machine: Machine,
    project: Project,
    name: str,
    gfx: str | None,
    workloads: Sequence[Workload],
    *,
    kernel_db: bool,
    timeout: float,
) -> Result:
    kind, _, stack_name = name.partition(":")
    if kind not in {"stack", "upstream"}:
        raise UsageError(f'Unknown subject "{name}".', fix="Name stack:NAME or upstream:NAME.")
    inputs = Inputs.of(machine, project, stack_name)
    release = inputs.spec.release
    if kind == "upstream":
        targets = project.targets.parse(" ".join(release.default_targets) if gfx is None else gfx)
        subject = Subject.at(name, machine.root(inputs.lock, "upstream"), "/usr")
    else:
        targets = stack.choose_targets(inputs, gfx)
        shipped = project.workloads(release.workloads)
        try:
            packaged = stack.package(inputs, stack.build(inputs, targets), targets, shipped)
        except CasesFailedError as error:
            return Result(name, targets, shipped, error.cases)
        subject = stack.installed(inputs, packaged.runtime(targets))
    cases = smoke(machine, subject, targets, workloads, kernel_db=kernel_db, timeout=timeout)
    runtime = check_real_runtime(machine, subject, targets[0])
    return Result(name, targets, tuple(workloads), cases, runtime)
