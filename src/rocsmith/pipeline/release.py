"""A release: build, precompile, package, test the installed packages, and write the artifacts."""

import shutil
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter

from rocsmith import progress
from rocsmith.build.inputs import Inputs
from rocsmith.cache import code_digest, digest, replacing, sha256
from rocsmith.findings import Finding, finding
from rocsmith.pipeline import stack
from rocsmith.pipeline.result import Artifact, Result
from rocsmith.pipeline.stack import CasesFailedError, Packaged
from rocsmith.ship.oci import write_image
from rocsmith.smoke.cases import Case
from rocsmith.smoke.suite import check_real_runtime, smoke
from rocsmith.spec.targets import Target
from rocsmith.spec.workloads import Workload

FORMATS = ("deb", "oci")
_TARGETS_IN_A_TAG = 4
_CASES = TypeAdapter(tuple[Case, ...])


@dataclass(frozen=True)
class Release:
    result: Result
    files: tuple[tuple[str, Path], ...] = ()
    """Each artifact's format and its place in the cache. There are none if a test failed."""

    def deliver(self, out: Path) -> Result:
        """Copy the artifacts into a folder."""
        artifacts = []
        for kind, source in self.files:
            hashed, path = sha256(source), out / source.name
            if not (path.is_file() and sha256(path) == hashed):
                with replacing(path) as partial:
                    shutil.copyfile(source, partial)
            artifacts.append(Artifact(path.name, kind, hashed, path.stat().st_size))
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
        repairs=tuple((r.name, each) for r in inputs.spec.recipes.values() for each in r.repairs),
    )
    try:
        packaged = stack.package(inputs, built, targets, workloads)
    except CasesFailedError as error:
        return Release(replace(result, cases=error.cases))
    cases = tuple(case for target in targets for case in _test(inputs, packaged, target, workloads))
    result = replace(
        result, cases=cases, other_findings=_check_runtime(inputs, packaged, targets[0])
    )
    if not result.sound:
        return Release(result)

    files = [("deb", deb) for deb in packaged.debs.values()] if "deb" in formats else []
    if "oci" in formats and inputs.spec.image:
        layers = [packaged.common, *(bundle for _, bundle in sorted(packaged.targets.items()))]
        tag = _tag(inputs.spec.stack.name, sorted(packaged.targets))
        files += [("oci", write_image(inputs.machine, inputs.lock, inputs.spec.image, tag, layers))]
    return Release(result, tuple(files))


def _tag(name: str, targets: Sequence[str]) -> str:
    if len(targets) > _TARGETS_IN_A_TAG:
        targets = [f"{len(targets)}-targets", digest(targets)[:8]]
    return "-".join([name, *targets]).replace("+", "_")


def _check_runtime(inputs: Inputs, packaged: Packaged, target: Target) -> tuple[Finding, ...]:
    subject = stack.installed(inputs, packaged.runtime([target]))
    return check_real_runtime(inputs.machine, subject, target)


def _test(
    inputs: Inputs, packaged: Packaged, target: Target, workloads: Sequence[Workload]
) -> tuple[Case, ...]:
    """Test a root that has only this target's packages. Only a pass is remembered."""
    debs = packaged.runtime([target])

    def make(folder: Path) -> None:
        machine, subject = inputs.machine, stack.installed(inputs, debs)
        with progress.step(f"Test {target} with the kernel database"):
            cases = tuple(map(_compiled_nothing, smoke(machine, subject, [target], workloads)))
        # Precompiled kernels would hide a broken compiler.
        with progress.step(f"Test {target} without it"):
            cases += smoke(machine, subject, [target], workloads, kernel_db=False)
        if any(case.status == "fail" for case in cases):
            raise CasesFailedError(cases)
        (folder / "cases.json").write_bytes(_CASES.dump_json(cases))

    subject_key, code = stack.installed_key(inputs, debs), code_digest("pipeline/release.py")
    key = digest(subject_key, stack.device_key(inputs, target, workloads), code)
    try:
        folder = inputs.machine.cached("tests", key, make)
    except CasesFailedError as error:
        return error.cases
    return _CASES.validate_json((folder / "cases.json").read_bytes())


def _compiled_nothing(case: Case) -> Case:
    if case.status != "pass" or not case.compiles:
        return case
    detail = f"{case.workload} was precompiled, yet it compiled {case.compiles} kernels."
    stale = finding("kernel-db-stale", detail, target=case.target)
    return replace(case, status="fail", findings=(stale, *case.findings))
