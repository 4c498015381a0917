"""`smoke`: workloads on a subject that the user names."""

from rocsmith.check.examining import Examiner, OpenSubject, SubjectRequest
from rocsmith.check.running.limits import declared
from rocsmith.check.running.recipe_tests import recipe_cases, recipe_tests
from rocsmith.check.running.usage import used_by
from rocsmith.check.workloads.suite import default_workloads, runnable, runtime_case, smoke
from rocsmith.errors import UsageError
from rocsmith.libraries import registry
from rocsmith.results.result import Result, TestResults
from rocsmith.results.verdict import Device
from rocsmith.spec.workloads import Workload


def smoke_subject(
    examiner: Examiner,
    request: SubjectRequest,
    named: tuple[Workload, ...],
    *,
    device: Device,
    kernel_db: bool,
    timeout: float,
) -> Result:
    """Run the `named` workloads, or else the default ones and a stack's own tests."""
    services, project = examiner.services, examiner.project
    workloads = named or project.workloads([default_workloads(device)])
    request = examiner.for_this_gpu(request) if device == "gpu" else request

    def work(found: OpenSubject) -> Result:
        subject, targets = found.watched, found.targets
        testbeds = services.testbeds.behind(request.beside)
        must_compute = device in {"cpu", "gpu"}
        if damage := found.audit.damage():
            return Result(request.name, targets, tested=TestResults(findings=damage))
        found.audit.require_content()
        chosen = workloads if named else runnable(subject, workloads)
        if runnable(subject, chosen):
            cases = smoke(
                testbeds,
                subject,
                targets,
                chosen,
                device=device,
                kernel_db=kernel_db,
                timeout=timeout,
            )
        elif named or must_compute or not registry.hip_runtime(subject):
            lacks = "has no libMIOpen or other library for these workloads"
            raise UsageError(
                f"{subject.name} {lacks}.", fix="Name the root that has it with --base."
            )
        else:
            cases = tuple(runtime_case(testbeds.virtual(subject, target)) for target in targets)
        reported = [subject.as_reported(project.targets, target) for target in targets]
        others = found.audit.database_findings(reported) if kernel_db else ()
        if found.stack:
            cases = tuple(declared(case, found.stack.stack.spec.limits) for case in cases)
            for target in targets if must_compute and not named else ():
                tests = recipe_tests(found.stack.stack, found.stack.built, target)
                cases += tuple(recipe_cases(testbeds, tests, subject, target, device=device))
        used = (*found.audit.coverage, *used_by(cases, subject.tree))
        result = Result(request.name, targets, chosen, TestResults(findings=others, coverage=used))
        return result.joined(TestResults.asking(device, targets, cases))

    return examiner.examine(request, work, to_run=True)
