"""Testing a wheel: pip installs it in place of its recipe's packages, and the same tests run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from rocsmith import progress
from rocsmith.check.audit.audit import Audit
from rocsmith.check.running.limits import declared
from rocsmith.check.running.recipe_tests import RecipeTest, recipe_cases, recipe_tests
from rocsmith.device.testbed import Testbeds
from rocsmith.formats.tree import lay, make_folders
from rocsmith.lock.stack import LockedStack
from rocsmith.packaging.bundle import Bundle
from rocsmith.packaging.python_packages import Exposure
from rocsmith.release.installing import Installation, installed
from rocsmith.release.python_tests import import_tests
from rocsmith.release.testing import store_pass, stored_pass
from rocsmith.results.result import TestResults
from rocsmith.results.sections import FinishedBuild
from rocsmith.spec.fields import LIBRARIES
from rocsmith.spec.recipe import Limit
from rocsmith.spec.targets import Target, Targets
from rocsmith.subjects.subject import Subject

_PIP = (
    *("python3", "-m", "pip", "install", "--no-index", "--no-deps", "--no-compile"),
    *("--ignore-installed", "--no-warn-script-location", "--prefix=/tmp/prefix"),
)


@dataclass(frozen=True)
class WheelTests:
    """All that a release runs on one wheel for one target."""

    recipe: str
    wheel: Path
    beside: Installation
    """The stack's other packages."""
    target: Target
    table: Targets
    limits: Sequence[Limit]
    own: Sequence[RecipeTest]

    @classmethod
    def of(
        cls,
        stack: LockedStack,
        name: str,
        wheel: Path,
        target: Target,
        built: Sequence[FinishedBuild],
        bundles: Sequence[Sequence[Bundle]],
        debs: Sequence[Sequence[Path]],
    ) -> Self:
        """`bundles` and `debs` are as for `Installation.of`."""
        own = [build for build in built if build.recipe == name]
        left_out = {name} if stack.spec.packages.get(name) == [name] else set()

        def stays(bundle: Bundle) -> bool:
            return bundle.name not in left_out and all(map(stays, bundle.required))

        files = [
            [deb for bundle, deb in zip(group, paths, strict=True) if stays(bundle)]
            for group, paths in zip(bundles, debs, strict=True)
        ]
        others = [list(filter(stays, group)) for group in bundles]
        imports = import_tests(stack, own, target.name, finds_rocm=False)
        return cls(
            recipe=name,
            wheel=wheel,
            beside=Installation.of(stack, others, files, with_added=True),
            target=target,
            table=stack.project.targets,
            limits=stack.spec.limits,
            own=[*imports, *recipe_tests(stack, own, target)],
        )


def check_wheel(testbeds: Testbeds, tests: WheelTests) -> TestResults:
    """Raises CasesFailedError if a test fails."""
    return stored_pass(testbeds.cache.result("tests", _test, testbeds=testbeds, tests=tests))


def _test(folder: Path, testbeds: Testbeds, tests: WheelTests) -> None:
    prefix, target = tests.beside.prefix, tests.target
    with installed(testbeds.cache, testbeds.sandboxes, tests.beside) as subject:
        _install(testbeds, subject, tests)
        # In an image, the loader's cache has this folder.
        subject = replace(subject, environment={"LD_LIBRARY_PATH": f"{prefix}/{LIBRARIES}"})
        with progress.step(f"Audit {tests.wheel.name} for {target}"):
            audit = Audit(subject, tests.table)
            found = () if audit.is_empty else audit.findings([target])
        cases = recipe_cases(testbeds, tests.own, subject, target, device="auto")
    judged = (declared(case, tests.limits) for case in cases)
    named = (
        replace(case, workload=f"{tests.recipe}.wheel{case.workload.removeprefix(tests.recipe)}")
        for case in judged
    )
    errors = tuple(finding for finding in found if finding.severity == "error")
    store_pass(folder, TestResults(cases=tuple(named), findings=errors))


def _install(testbeds: Testbeds, subject: Subject, tests: WheelTests) -> None:
    """Install the wheel below the prefix, where the recipe's tests look for its files."""
    wheel, prefix = tests.wheel, tests.beside.prefix
    with progress.step(f"Install {wheel.name}"), testbeds.cache.scratch() as scratch:
        make_folders(files := scratch / "files")
        sandbox = testbeds.sandboxes.sandbox(subject.tree).bind(wheel, f"/tmp/{wheel.name}")
        sandbox = sandbox.bind(files, "/tmp/prefix", writable=True)
        sandbox = sandbox.setting({"DEB_PYTHON_INSTALL_LAYOUT": "deb_system"})
        sandbox.run([*_PIP, f"/tmp/{wheel.name}"]).check(f"Installing {wheel.name}")
        lay(files, subject.tree.top, prefix)
        Exposure(tests.recipe, prefix, scripts=()).write(subject.tree.top)
