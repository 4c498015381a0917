"""A release: build, precompile, package, test the installed packages, and make the artifacts."""

import functools
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rocsmith.build import licences
from rocsmith.build.conan import Built
from rocsmith.build.inputs import Inputs
from rocsmith.build.repairs import omitted
from rocsmith.device import gpu
from rocsmith.findings import Finding, finding
from rocsmith.pipeline import images, stack, testing
from rocsmith.pipeline.delivery import Made, deliver
from rocsmith.pipeline.order import Order
from rocsmith.pipeline.records import records
from rocsmith.pipeline.result import Result, Tested
from rocsmith.pipeline.sources import source_bundles
from rocsmith.pipeline.stack import Packaged
from rocsmith.roots.machine import Machine
from rocsmith.ship.arch import write_arch
from rocsmith.ship.deb import write_deb
from rocsmith.ship.oci import write_image
from rocsmith.ship.rpm import rpmlint_filters, write_rpm
from rocsmith.ship.source import write_sources
from rocsmith.spec.targets import Target


@dataclass(frozen=True)
class Release:
    result: Result
    files: tuple[Made, ...] = ()
    """There are none if a test failed."""

    def delivered(self, machine: Machine, out: Path) -> Result:
        for file in self.files:
            deliver(machine, file, out)
        return replace(self.result, artifacts=tuple(file.artifact for file in self.files))


def release(inputs: Inputs, order: Order, elsewhere: Tested | None = None) -> Release:
    """`elsewhere` is what workers have tested on hardware, or have seen to fail."""
    machine, targets = inputs.machine, order.targets
    result, packaged = run_tests(inputs, order, elsewhere)
    if result.status != "pass":
        return Release(result)
    pictures = [images.compose(inputs, packaged, order, name) for name in order.images]
    for picture in pictures:
        result = result.joined(images.test(inputs, picture, order))
    if result.status != "pass":
        return Release(result)

    paths = list(packages(inputs, packaged, targets, order.formats)) if packaged else []
    paths += (("oci", write_image(machine, inputs.lock, picture)) for picture in pictures)
    files = [Made.of(machine, kind, path) for kind, path in paths]
    return Release(result, (*files, *records(inputs, order, packaged, pictures, files)))


def run_tests(
    inputs: Inputs, order: Order, elsewhere: Tested | None = None
) -> tuple[Result, Packaged | None]:
    targets, workloads = order.targets, order.workloads
    result = Result(f"stack:{inputs.spec.stack.name}")
    if not order.needs_the_stack(inputs.spec):
        return result, None
    repairs = tuple((r.name, each) for r in inputs.spec.recipes.values() for each in r.repairs)
    result = replace(result, targets=targets, workloads=workloads, repairs=repairs)
    result = replace(result, limits=inputs.spec.limits)
    if elsewhere and elsewhere.failed:
        return result.joined(elsewhere), None
    for name in () if elsewhere else order.hardware:
        gpu.with_target(gpu.find(), name)
    built = stack.build(inputs, targets)
    result = replace(result, builds=built, other_findings=tuple(_omissions(inputs, built, targets)))
    result = result.joined(testing.without_a_gpu(inputs, built, order))
    if result.status != "pass":
        return result, None
    packaged = stack.package(inputs, built, targets, workloads)
    here = order.only(order.hardware)
    result = result.joined(Tested.asking("gpu", stack.one_of_each(here.targets), ()))
    return result.joined(elsewhere or testing.on_hardware(inputs, packaged, here)), packaged


def packages(
    inputs: Inputs, packaged: Packaged, targets: Sequence[Target], formats: Collection[str]
) -> Iterator[tuple[str, Path]]:
    machine, release = inputs.machine, inputs.spec.release
    for kind, write in (("deb", write_deb), ("rpm", write_rpm), ("arch", write_arch)):
        if kind in formats:
            pack = functools.partial(write, machine, inputs.lock, release)
            yield from ((kind, path) for path in machine.map(pack, packaged.bundles))
    if "source" in formats:
        pack_sources = functools.partial(write_sources, machine, inputs.lock, release)
        made = machine.map(pack_sources, source_bundles(inputs, packaged.built, targets))
        yield from (("source", path) for paths in made for path in paths)
    if {"rpm", "source"} & set(formats) and (overrides := release.overrides.get("rpmlint")):
        name = f"{packaged.common.name}.rpmlintrc"
        yield "rpmlintrc", machine.cached_text(name, rpmlint_filters(overrides))


def _omissions(
    inputs: Inputs, built: Sequence[Built], targets: Sequence[Target]
) -> Iterator[Finding]:
    for recipe, target, why in stack.excluded(inputs, targets):
        yield finding("target-excluded", f"That is {recipe}. {why}", target=target)
    for package in built:
        for component in licences.without_text(package.recipe, package.folder / "common"):
            yield finding("licence-text-missing", f"That is {component}, of {package.recipe}.")
        repairs = inputs.spec.recipes[package.recipe].repairs
        for repair, files in zip(repairs, omitted(package.folder), strict=True):
            if files:
                detail = f"{repair.why} Left out: {', '.join(files)}. Lost: {repair.loses}"
                yield finding("left-out", detail, target=package.target)
