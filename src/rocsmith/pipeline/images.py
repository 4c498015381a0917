"""From an image's definition to its layers, and its tests."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path, PurePosixPath

from rocsmith import progress
from rocsmith.build.inputs import Inputs
from rocsmith.cache import code_digest, digest
from rocsmith.device.testbed import Testbed
from rocsmith.findings import finding, ranked
from rocsmith.formats.tree import Tree, content_digest, lay, remove
from rocsmith.pipeline import additions, stack
from rocsmith.pipeline.order import Order
from rocsmith.pipeline.result import Tested
from rocsmith.pipeline.stack import Packaged
from rocsmith.pipeline.testing import remembered
from rocsmith.process import Finished
from rocsmith.roots.installed import base_key, base_root
from rocsmith.roots.subject import Subject
from rocsmith.ship.oci import Picture
from rocsmith.ship.trim import trimmed
from rocsmith.smoke.cases import Case
from rocsmith.smoke.programs import Program, run_program
from rocsmith.smoke.suite import smoke

_TARGETS_IN_A_TAG = 4


def compose(inputs: Inputs, packaged: Packaged | None, order: Order, name: str) -> Picture:
    """What differs between targets comes last, so that their images share the other layers."""
    image, spec = inputs.spec.images[name], inputs.spec
    shared, own, tag = [], [], version("rocsmith")
    labels = {
        "org.opencontainers.image.title": f"rocsmith {name}",
        "org.opencontainers.image.version": tag,
    }
    trim = bool(image.parts) and (image.trim or order.trim)
    if image.parts and packaged:
        common = (
            trimmed(inputs.machine, packaged.common, order.targets) if trim else packaged.common
        )
        shared = [common, *(packaged.development if "development" in image.parts else ())]
        targets = sorted(stack.names(order.targets)) if "target" in image.parts or trim else []
        own = list(packaged.targets.values()) if "target" in image.parts else []
        tag = _tag(spec.stack.name, targets) + "-trimmed" * trim
        labels |= {
            "org.opencontainers.image.version": f"{spec.release.version}-{spec.release.revision}",
            "org.opencontainers.image.description": spec.release.summary,
            "org.rocsmith.targets": ",".join(targets),
        }
    labels |= {"org.rocsmith.stack": spec.stack.name, "org.rocsmith.lock": inputs.lock_sha256}
    image = image.model_copy(update={"labels": labels | image.labels, "trim": trim})
    bundles = [*shared, *additions.layers(inputs, name), *own]
    return Picture(name, image, tag, spec.image_root(name), bundles)


def _tag(name: str, targets: list[str]) -> str:
    if len(targets) > _TARGETS_IN_A_TAG:
        targets = [f"{len(targets)}-targets", digest(targets)[:8]]
    return "-".join([name, *targets]).replace("+", "_")


@contextmanager
def as_subject(inputs: Inputs, picture: Picture) -> Iterator[Subject]:
    with inputs.machine.scratch() as root:
        lay(base_root(inputs.machine, inputs.lock, picture.root).top, root)
        # In a layer, unlike in a package, a link replaces a folder.
        for place in map(PurePosixPath, picture.image.links):
            remove(Tree(root).host(str(place.parent)) / place.name)
        for bundle in picture.bundles:
            lay(bundle.tree, root)
        environment = {k: v for k, v in picture.image.environment.items() if k != "HOME"}
        yield Subject(picture.name, Tree(root), (), environment)


def test(inputs: Inputs, picture: Picture, order: Order) -> Tested:
    """The image's own tests. The workloads run again where it is not just the tested packages."""
    machine, image = inputs.machine, picture.image
    changed = image.trim or picture.root != "base" or image.files or image.links or image.python
    workloads = order.workloads if changed and "target" in image.parts else ()
    if not (workloads or image.tests):
        return Tested()

    def run() -> Tested:
        with (
            progress.step(f"Test the image {picture.name}"),
            as_subject(inputs, picture) as subject,
        ):
            cases = smoke(machine, subject, order.targets, workloads) if workloads else ()
            cases = tuple(replace(c, workload=f"{picture.name}.{c.workload}") for c in cases)
            tested = Tested.asking("virtual", order.targets if workloads else (), cases)
            notes = (finding("device-code-trimmed", f"That is in {picture.file}."),) * image.trim
            return tested + Tested(tuple(_own_tests(inputs, picture, subject, order)), notes)

    key = digest(
        [bundle.key for bundle in picture.bundles],
        (base_key(inputs.lock, picture.root), image.model_dump(), content_digest(_kernels(inputs))),
        [stack.device_key(inputs, target, workloads) for target in order.targets],
        code_digest("pipeline/images.py"),
    )
    return remembered(machine, key, run)


def _kernels(inputs: Inputs) -> Path:
    return inputs.project.path("kernels/conv2d.hip").parent


def _own_tests(inputs: Inputs, picture: Picture, subject: Subject, order: Order) -> Iterator[Case]:
    """An image's test runs on the virtual GPU, and need not launch a kernel."""
    for target in stack.one_of_each(order.targets):
        bed = Testbed.virtual(inputs.machine, subject, target)
        bed = bed.bind(_kernels(inputs), "/tmp/kernels")
        bed = bed.setting({"KERNELS": "/tmp/kernels", "GFX": target.name})
        for name, script in picture.image.tests.items():
            program = Program(("sh", "-euxc", script), f"{picture.name}.{name}", launches=False)
            case = run_program(bed, program)
            if case.status == "fail":
                detail = f"That is {name}, of {picture.name}:\n{Finished(1, case.log).tail}"
                causes = (each for each in case.findings if each.code != "crashed")
                failed = finding("image-test-failed", detail, target=target.name)
                case = replace(case, findings=ranked([*causes, failed]))
            yield case
