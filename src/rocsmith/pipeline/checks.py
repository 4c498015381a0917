"""`audit`, `smoke` and `precompile` on a subject that the user names."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from rocsmith import progress
from rocsmith.audit.run import audit, audit_databases, unclaimed
from rocsmith.device import gpu
from rocsmith.formats import kdb
from rocsmith.pipeline.delivery import Made, deliver
from rocsmith.pipeline.limits import declared
from rocsmith.pipeline.result import CasesFailedError, Result, Tested
from rocsmith.pipeline.subjects import Choice, Opened, opened
from rocsmith.pipeline.testing import recipe_cases
from rocsmith.roots.machine import Machine
from rocsmith.smoke.precompile import precompile
from rocsmith.smoke.programs import Program
from rocsmith.smoke.suite import Device, default_workloads, smoke
from rocsmith.spec.project import Project
from rocsmith.spec.workloads import Workload


def examine(
    machine: Machine,
    project: Project,
    choice: Choice,
    work: Callable[[Opened], Result],
    *,
    to_run: bool,
) -> Result:
    try:
        with opened(machine, project, choice, to_run=to_run) as found:
            return work(found)
    except CasesFailedError as error:
        return Result(choice.name).joined(error.tested)


def audit_subject(machine: Machine, project: Project, choice: Choice) -> Result:
    def work(found: Opened) -> Result:
        with progress.step(f"Audit {choice.name}"):
            done = audit(found.subject, project.targets, found.targets)
        findings = done.findings
        if choice.gfx is None:
            findings += tuple(unclaimed(done.coverage, found.targets))
        return Result(choice.name, found.targets, other_findings=findings, coverage=done.coverage)

    return examine(machine, project, choice, work, to_run=False)


def for_this_gpu(project: Project, choice: Choice) -> Choice:
    """Refuse a target that this machine has no GPU of. The default is all that it has."""
    gpus = gpu.find()
    choice = replace(choice, gfx=choice.gfx or ",".join(each.name for each in gpus))
    for target in project.targets.parse(str(choice.gfx)):
        gpu.with_target(gpus, target.name)
    return choice


def smoke_subject(
    machine: Machine,
    project: Project,
    choice: Choice,
    named: Sequence[str],
    *,
    device: Device,
    kernel_db: bool,
    timeout: float,
) -> Result:
    """With no workload named, a device that computes also runs a stack's own kernels."""
    workloads = project.workloads(named or [default_workloads(device)])
    choice = for_this_gpu(project, choice) if device == "gpu" else choice

    def work(found: Opened) -> Result:
        subject, targets = found.subject, found.targets
        _ = subject.miopen
        cases = smoke(
            machine,
            subject,
            targets,
            workloads,
            device=device,
            kernel_db=kernel_db,
            timeout=timeout,
        )
        reported = [project.targets.as_reported(each, subject.environment) for each in targets]
        others = audit_databases(subject, project.targets, reported) if kernel_db else ()
        if found.built:
            cases = tuple(declared(case, found.built[0].spec.limits) for case in cases)
            for target in targets if device != "virtual" and not named else ():
                cases += tuple(recipe_cases(*found.built, subject, target, device))
        result = Result(choice.name, targets, workloads, other_findings=others)
        return result.joined(Tested.asking(device, targets, cases))

    return examine(machine, project, choice, work, to_run=True)


def precompile_subject(
    machine: Machine,
    project: Project,
    choice: Choice,
    workloads: Sequence[Workload],
    out: Path,
    timeout: float,
    program: Program | None = None,
) -> Result:
    """A target whose workloads fail gets no database. The others still do."""

    def work(found: Opened) -> Result:
        result = Result(
            choice.name, found.targets, tuple(workloads), databases=found.subject.databases
        )
        subject = found.subject
        reported = (project.targets.as_reported(t, subject.environment) for t in found.targets)
        for target in kdb.distinct(reported):
            with machine.scratch() as made, machine.scratch() as compiled:
                subject = replace(subject, compiler_cache=compiled)
                cases = precompile(machine, subject, target, workloads, made, timeout, program)
                for database in made.iterdir():
                    file = Made.of(machine, "kdb", database)
                    deliver(machine, file, out)
                    result = replace(result, artifacts=(*result.artifacts, file.artifact))
            result = replace(result, cases=(*result.cases, *cases))
        return result

    return examine(machine, project, choice, work, to_run=True)
