"""A release: build, precompile, package, test the installed packages, and write the artifacts."""

import filecmp
import functools
import shutil
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rocsmith.build import licences
from rocsmith.build.conan import Built
from rocsmith.build.inputs import Inputs
from rocsmith.build.repairs import omitted
from rocsmith.cache import digest, replacing
from rocsmith.findings import Finding, finding
from rocsmith.pipeline import stack
from rocsmith.pipeline.result import Artifact, Result
from rocsmith.pipeline.sources import source_bundles
from rocsmith.pipeline.stack import CasesFailedError, Packaged
from rocsmith.pipeline.testing import test
from rocsmith.ship.arch import write_arch
from rocsmith.ship.deb import write_deb
from rocsmith.ship.oci import write_image
from rocsmith.ship.rpm import rpmlint_filters, write_rpm
from rocsmith.ship.source import write_sources
from rocsmith.spec.targets import Target
from rocsmith.spec.workloads import Workload

FORMATS = ("deb", "rpm", "arch", "oci", "source")
DEFAULT_FORMATS = ("deb", "oci")
_TARGETS_IN_A_TAG = 4


@dataclass(frozen=True)
class Release:
    result: Result
    files: tuple[tuple[str, Path], ...] = ()
    """Each artifact's format and its place in the cache. There are none if a test failed."""

    def deliver(self, out: Path) -> Result:
        """Copy the artifacts into a folder."""
        artifacts = []
        for kind, source in self.files:
            path = out / source.name
            if not (path.is_file() and filecmp.cmp(source, path, shallow=False)):
                with replacing(path) as partial:
                    shutil.copyfile(source, partial)
            artifacts.append(Artifact.of(path, kind))
        return replace(self.result, artifacts=tuple(artifacts))


def release(
    inputs: Inputs,
    targets: Sequence[Target],
    workloads: Sequence[Workload],
    formats: Collection[str],
) -> Release:
    built = stack.build(inputs, targets)
    result = Result(
        f"stack:{inputs.spec.stack.name}",
        tuple(targets),
        tuple(workloads),
        builds=built,
        limits=inputs.spec.limits,
        repairs=tuple((r.name, each) for r in inputs.spec.recipes.values() for each in r.repairs),
    )
    try:
        packaged = stack.package(inputs, built, targets, workloads)
    except CasesFailedError as error:
        return Release(replace(result, cases=error.cases))
    tested = [test(inputs, packaged, target, workloads) for target in targets]
    cases = tuple(case for each in tested for case in each.cases)
    findings = (
        *_omissions(inputs, built, targets),
        *(found for each in tested for found in each.findings),
    )
    result = replace(result, cases=cases, other_findings=findings)
    if result.status != "pass":
        return Release(result)

    files = list(_packages(inputs, packaged, targets, formats))
    if "oci" in formats and inputs.spec.image:
        layers = [packaged.common, *(bundle for _, bundle in sorted(packaged.targets.items()))]
        tag = _tag(inputs.spec.stack.name, sorted(packaged.targets))
        files += [("oci", write_image(inputs.machine, inputs.lock, inputs.spec.image, tag, layers))]
    return Release(result, tuple(files))


def _packages(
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


def _tag(name: str, targets: Sequence[str]) -> str:
    if len(targets) > _TARGETS_IN_A_TAG:
        targets = [f"{len(targets)}-targets", digest(targets)[:8]]
    return "-".join([name, *targets]).replace("+", "_")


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
