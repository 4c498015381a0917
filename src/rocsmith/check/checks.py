"""`audit`, `smoke` and `precompile` on a subject that the user names."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from rocsmith import progress
from rocsmith.audit.run import audit, audit_databases, unclaimed
from rocsmith.check.subjects import OpenSubject, SubjectRequest, opened
from rocsmith.device import gpu
from rocsmith.device.testbed import Device
from rocsmith.miopen import kdb
from rocsmith.miopen.paths import database_folder
from rocsmith.miopen.workload_files import workloads_in
from rocsmith.release.delivery import OutputFile, deliver
from rocsmith.release.limits import declared
from rocsmith.release.recipe_tests import recipe_cases, recipe_tests
from rocsmith.release.results import CasesFailedError, Result, TestResults
from rocsmith.services import Services
from rocsmith.smoke.precompile import precompile
from rocsmith.smoke.programs import Program
from rocsmith.smoke.suite import default_workloads, smoke
from rocsmith.spec.project import Project
from rocsmith.spec.workloads import Workload


def examine(
    services: Services,
    project: Project,
    choice: SubjectRequest,
    work: Callable[[OpenSubject], Result],
    *,
    to_run: bool,
    needs_miopen: bool = False,
) -> Result:
    try:
        with opened(services, project, choice, to_run=to_run, needs_miopen=needs_miopen) as found:
            return work(found)
    except CasesFailedError as error:
        return Result(choice.name).joined(error.tested)


def audit_subject(services: Services, project: Project, choice: SubjectRequest) -> Result:
    def work(found: OpenSubject) -> Result:
        with progress.step(f"Audit {choice.name}"):
            done = audit(found.subject, project.targets, found.targets)
        findings = done.findings
        if choice.gfx is None:
            findings += tuple(unclaimed(done.coverage, found.targets))
        return Result(choice.name, found.targets, other_findings=findings, coverage=done.coverage)

    return examine(services, project, choice, work, to_run=False)


def for_this_gpu(project: Project, choice: SubjectRequest) -> SubjectRequest:
    """Refuse a target that this machine has no GPU of. The default is all that it has."""
    gpus = gpu.find()
    choice = replace(choice, gfx=choice.gfx or ",".join(each.name for each in gpus))
    for target in project.targets.parse(str(choice.gfx)):
        gpu.with_target(gpus, target.name)
    return choice


def smoke_subject(
    services: Services,
    project: Project,
    choice: SubjectRequest,
    named: Sequence[str],
    *,
    device: Device,
    kernel_db: bool,
    timeout: float,
) -> Result:
    """With no workload named, a device that computes also runs a stack's own kernels."""
    workloads = project.workloads(named or [default_workloads(device)], workloads_in)
    choice = for_this_gpu(project, choice) if device == "gpu" else choice

    def work(found: OpenSubject) -> Result:
        subject, targets = found.subject, found.targets
        cases = smoke(
            services.testbeds,
            subject,
            targets,
            workloads,
            device=device,
            kernel_db=kernel_db,
            timeout=timeout,
        )
        reported = [project.targets.as_reported(each, subject.environment) for each in targets]
        others = audit_databases(subject, project.targets, reported) if kernel_db else ()
        if found.stack:
            cases = tuple(declared(case, found.stack.spec.limits) for case in cases)
            for target in targets if device != "virtual" and not named else ():
                tests = recipe_tests(found.stack, found.built, target)
                cases += tuple(recipe_cases(services.testbeds, tests, subject, target, device))
        result = Result(choice.name, targets, workloads, other_findings=others)
        return result.joined(TestResults.asking(device, targets, cases))

    return examine(services, project, choice, work, to_run=True, needs_miopen=True)


def precompile_subject(
    services: Services,
    project: Project,
    choice: SubjectRequest,
    workloads: Sequence[Workload],
    out: Path,
    timeout: float,
    program: Program | None = None,
) -> Result:
    """A target whose workloads fail gets no database. The others still do."""

    def work(found: OpenSubject) -> Result:
        result = Result(
            choice.name, found.targets, tuple(workloads), databases=database_folder(found.subject)
        )
        subject = found.subject
        reported = (project.targets.as_reported(t, subject.environment) for t in found.targets)
        for target in kdb.distinct(reported):
            with services.cache.scratch() as made, services.cache.scratch() as compiled:
                subject = replace(subject, compiler_cache=compiled)
                cases = precompile(
                    services.testbeds, subject, target, workloads, made, timeout, program
                )
                for database in made.iterdir():
                    file = OutputFile.of(services.cache, "kdb", database)
                    deliver(services.cache, file, out)
                    result = replace(result, artifacts=(*result.artifacts, file.artifact))
            result = replace(result, cases=(*result.cases, *cases))
        return result

    return examine(services, project, choice, work, to_run=True, needs_miopen=True)
