"""Testing an image: its own tests, and the workloads where it differs from the tested packages."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from rocsmith import progress
from rocsmith.cache.keys import HashedPath
from rocsmith.device.testbed import Testbed, Testbeds
from rocsmith.findings import finding, ranked
from rocsmith.process import Finished
from rocsmith.release.images import as_subject
from rocsmith.release.request import ReleaseRequest
from rocsmith.release.results import TestResults
from rocsmith.release.testing import store_pass, stored_pass
from rocsmith.ship.oci import ImagePlan
from rocsmith.smoke.cases import Case
from rocsmith.smoke.programs import Program, run_program
from rocsmith.smoke.suite import smoke
from rocsmith.spec.project import Project
from rocsmith.spec.targets import Target, one_of_each
from rocsmith.spec.workloads import Workload


def check_image(
    testbeds: Testbeds, project: Project, plan: ImagePlan, request: ReleaseRequest
) -> TestResults:
    """Raises CasesFailedError if a test fails."""
    image = plan.image
    changed = image.trim or plan.base.name != "base" or image.files or image.links or image.python
    workloads = request.workloads if changed and "target" in image.parts else ()
    if not (workloads or image.tests):
        return TestResults()
    kernels = HashedPath.of(project.path("kernels/conv2d.hip").parent)
    return stored_pass(
        testbeds.cache.result("tests", _test, testbeds, plan, request.targets, workloads, kernels)
    )


def _test(
    folder: Path,
    testbeds: Testbeds,
    plan: ImagePlan,
    targets: Sequence[Target],
    workloads: Sequence[Workload],
    kernels: HashedPath,
) -> None:
    with (
        progress.step(f"Test the image {plan.name}"),
        as_subject(testbeds.cache, testbeds.sandboxes, plan) as subject,
    ):
        cases = smoke(testbeds, subject, targets, workloads)
        cases = tuple(replace(case, workload=f"{plan.name}.{case.workload}") for case in cases)
        beds = (testbeds.virtual(subject, target) for target in one_of_each(targets))
        own = tuple(case for bed in beds for case in _own_tests(bed, plan, kernels.path))
    notes = (finding("device-code-trimmed", f"The image is {plan.file}."),) * plan.image.trim
    tested = TestResults.asking("virtual", targets if workloads else (), cases)
    store_pass(folder, tested + TestResults(own, notes))


def _own_tests(bed: Testbed, plan: ImagePlan, kernels: Path) -> Iterator[Case]:
    """An image's test runs on the virtual GPU, and need not launch a kernel."""
    target = bed.target
    bed = bed.bind(kernels, "/tmp/kernels").setting({"KERNELS": "/tmp/kernels", "GFX": target.name})
    for name, script in plan.image.tests.items():
        program = Program(("sh", "-euxc", script), f"{plan.name}.{name}", launches=False)
        case = run_program(bed, program)
        if case.status == "fail":
            detail = f"Test {name} of the image {plan.name}:\n{Finished(1, case.log).tail}"
            causes = (each for each in case.findings if each.code != "crashed")
            failed = finding("image-test-failed", detail, target=target.name)
            case = replace(case, findings=ranked([*causes, failed]))
        yield case
