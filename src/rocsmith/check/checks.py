"""`audit`, `smoke` and `precompile` on a subject that the user names."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from rocsmith import progress
from rocsmith.cache.results import ResultCache
from rocsmith.check.declared import declared_targets
from rocsmith.check.subjects import OpenSubject, SubjectRequest, opened
from rocsmith.device import gpu
from rocsmith.errors import UsageError
from rocsmith.mentions.files import workloads_in
from rocsmith.miopen import kdb
from rocsmith.miopen.paths import database_folder
from rocsmith.release.delivery import OutputFile
from rocsmith.release.limits import declared
from rocsmith.release.recipe_tests import recipe_cases, recipe_tests
from rocsmith.release.usage import used_by
from rocsmith.results.result import CasesFailedError, Result, TestResults
from rocsmith.results.sections import Audited, Precompiled
from rocsmith.results.verdict import Device
from rocsmith.services import Services
from rocsmith.smoke.precompile import precompile
from rocsmith.smoke.programs import Program
from rocsmith.smoke.suite import default_workloads, runnable, runtime_case, smoke
from rocsmith.spec.project import Project
from rocsmith.spec.workloads import Gemm, Workload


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
            return replace(work(found), packages=found.packages)
    except CasesFailedError as error:
        return Result(choice.name).joined(error.tested)


def audit_subject(services: Services, project: Project, choice: SubjectRequest) -> Result:
    def work(found: OpenSubject) -> Result:
        audit = found.audit
        with progress.step(f"Audit {choice.name}"):
            findings = (*audit.findings(found.targets), *declared_targets(audit, choice.words))
        findings += tuple(audit.unclaimed() if choice.gfx is None else ())
        return Result(
            choice.name,
            found.targets,
            tested=TestResults(findings=findings, coverage=audit.coverage),
            audited=Audited(audit.cards, tuple(found.subject.contents.unjudged)),
        )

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
        subject, targets, testbeds = found.watched, found.targets, services.testbeds
        must_compute = device in {"cpu", "gpu"}
        if damage := found.audit.damage():
            return Result(choice.name, targets, tested=TestResults(findings=damage))
        found.audit.require_content()
        chosen = workloads if named else runnable(subject, workloads)
        if runnable(subject, chosen):
            options: dict[str, Any] = {"device": device, "kernel_db": kernel_db, "timeout": timeout}
            cases = smoke(testbeds, subject, targets, chosen, **options)
        elif named or must_compute or not subject.hip_runtime:
            lacks = "has no libMIOpen or other library for these workloads"
            raise UsageError(
                f"{subject.name} {lacks}.", fix="Name the root that has it with --base."
            )
        else:
            cases = tuple(runtime_case(testbeds.virtual(subject, target)) for target in targets)
        reported = [subject.as_reported(project.targets, each) for each in targets]
        others = found.audit.database_findings(reported) if kernel_db else ()
        if found.stack:
            cases = tuple(declared(case, found.stack.spec.limits) for case in cases)
            for target in targets if must_compute and not named else ():
                tests = recipe_tests(found.stack, found.built, target)
                cases += tuple(recipe_cases(services.testbeds, tests, subject, target, device))
        used = (*found.audit.coverage, *used_by(cases, subject.tree))
        result = Result(choice.name, targets, chosen, TestResults(findings=others, coverage=used))
        return result.joined(TestResults.asking(device, targets, cases))

    return examine(services, project, choice, work, to_run=True)


def precompile_subject(
    services: Services,
    project: Project,
    choice: SubjectRequest,
    workloads: Sequence[Workload],
    deliver: Callable[[ResultCache, OutputFile], None],
    timeout: float,
    program: Program | None = None,
) -> Result:
    """A target whose workloads fail gets no database. The others still do."""
    workloads = [each for each in workloads if not isinstance(each, Gemm)]  # They compile nothing.
    if not (workloads or program):
        raise UsageError(
            "There is nothing to precompile: a GEMM compiles no kernel.",
            fix="Name a workload for MIOpen, or a command.",
        )

    def work(found: OpenSubject) -> Result:
        result = Result(
            choice.name,
            found.targets,
            tuple(workloads),
            precompiled=Precompiled(database_folder(found.subject)),
        )
        subject = found.subject
        reported = (subject.as_reported(project.targets, t) for t in found.targets)
        for target in kdb.distinct(reported):
            with services.cache.scratch() as made, services.cache.scratch() as compiled:
                subject = replace(subject, compiler_cache=compiled)
                cases = precompile(
                    services.testbeds, subject, target, workloads, made, timeout, program
                )
                for database in made.iterdir():
                    file = OutputFile.of(services.cache, "kdb", database)
                    deliver(services.cache, file)
                    result = replace(result, artifacts=(*result.artifacts, file.artifact))
            result = result.joined(TestResults(cases))
        return result

    return examine(services, project, choice, work, to_run=True, needs_miopen=True)
