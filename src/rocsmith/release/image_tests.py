"""Testing an image: its own tests, and the workloads where it differs from the tested packages."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from rocsmith import progress
from rocsmith.check.audit.audit import Audit
from rocsmith.check.running.limits import declared
from rocsmith.check.running.programs import Program, run_program
from rocsmith.check.running.recipe_tests import recipe_cases
from rocsmith.check.workloads.suite import smoke
from rocsmith.device.testbed import Testbed, Testbeds
from rocsmith.engine.keys import HashedPath
from rocsmith.findings import Finding, finding, ranked
from rocsmith.packaging.images.oci import ImagePlan
from rocsmith.process import Finished
from rocsmith.release.images import as_subject
from rocsmith.release.request import ReleaseRequest
from rocsmith.release.testing import TargetTests, store_pass, stored_pass
from rocsmith.results.cases import Case
from rocsmith.results.result import TestResults
from rocsmith.spec.project import Project
from rocsmith.spec.targets import Target, one_of_each
from rocsmith.spec.workloads import Workload


def check_image(
    testbeds: Testbeds,
    project: Project,
    plan: ImagePlan,
    request: ReleaseRequest,
    planned: Sequence[TargetTests],
) -> TestResults:
    """Test an image. Raises CasesFailedError if a test fails.

    `planned` has the tests of the packages, which run again if the image's code was trimmed.
    """
    image = plan.image
    changed = image.trim or plan.base.name != "base" or image.files or image.links or image.python
    workloads = request.workloads if changed and "target" in image.parts else ()
    again = planned if image.trim and "target" in image.parts else ()
    if not (workloads or image.tests or again):
        return TestResults()
    if planned and all(tests.beside for tests in planned) and "target" in image.parts:
        testbeds = testbeds.behind(planned[0].beside)
    kernels = HashedPath.of(project.path("kernels/conv2d.hip").parent)
    folder = testbeds.cache.result(
        "tests",
        _test,
        testbeds=testbeds,
        plan=plan,
        targets=request.targets,
        workloads=workloads,
        again=again,
        kernels=kernels,
    )
    return stored_pass(folder)


def _test(
    folder: Path,
    testbeds: Testbeds,
    plan: ImagePlan,
    targets: Sequence[Target],
    workloads: Sequence[Workload],
    again: Sequence[TargetTests],
    kernels: HashedPath,
) -> None:
    with (
        progress.step(f"Test the image {plan.name}"),
        as_subject(testbeds.cache, testbeds.sandboxes, plan) as subject,
    ):
        cases = smoke(testbeds, subject, targets, workloads)
        audited: list[Finding] = []
        for tests in again:
            if workloads or tests.own:
                findings = Audit(subject, tests.table).findings([tests.target])
                audited += (found for found in findings if found.severity == "error")
            ran = recipe_cases(testbeds, tests.own, subject, tests.target, device="virtual")
            cases += tuple(declared(case, tests.limits) for case in ran)
        cases = tuple(replace(case, workload=f"{plan.name}.{case.workload}") for case in cases)
        beds = (testbeds.virtual(subject, target) for target in one_of_each(targets))
        own = tuple(case for bed in beds for case in _own_tests(bed, plan, kernels.path))
    if plan.image.trim:
        audited.append(finding("device-code-trimmed", f"The image is {plan.file}."))
    tested = TestResults.asking("virtual", targets if workloads else (), cases)
    store_pass(folder, tested + TestResults(cases=own, findings=tuple(audited)))


def _own_tests(bed: Testbed, plan: ImagePlan, kernels: Path) -> Iterator[Case]:
    """Run the tests that the image defines. They need not launch a kernel."""
    target = bed.target
    code = bed.subject.served.get(target.name, target.name)
    bed = bed.bind(kernels, "/tmp/kernels").setting({"KERNELS": "/tmp/kernels", "GFX": code})
    for name, script in plan.image.tests.items():
        program = Program(("sh", "-euxc", script), f"{plan.name}.{name}", launches=False)
        case = run_program(bed, program, "auto")
        if case.status == "fail":
            detail = f"Test {name} of the image {plan.name}:\n{Finished(1, case.log).tail}"
            causes = (found for found in case.findings if found.code != "crashed")
            failed = finding("image-test-failed", detail, target=target.name)
            case = replace(case, findings=ranked([*causes, failed]))
        yield case
