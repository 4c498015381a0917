"""Running the tests that recipes define."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from rocsmith.check.running.own_suites import InstalledSuite, own_suites
from rocsmith.check.running.programs import Program, run_program
from rocsmith.check.workloads.modules import run_modules
from rocsmith.device.testbed import Testbeds
from rocsmith.lock.stack import LockedStack
from rocsmith.results.cases import Case
from rocsmith.results.sections import KEPT, FinishedBuild
from rocsmith.results.verdict import Device
from rocsmith.spec.build_systems.python import SITE
from rocsmith.spec.fields import LIBRARIES
from rocsmith.spec.targets import Target, Targets
from rocsmith.spec.workloads import Workload
from rocsmith.subjects.subject import Subject

_TESTS = "/tmp/tests"


@dataclass(frozen=True)
class CommandTest:
    """A test that is a shell command."""

    name: str
    files: Path
    prefix: str
    script: str
    launches: bool
    compares: bool = False
    """It checks its results, so it is always computed, and its command passes only if it does."""

    def cases(
        self, testbeds: Testbeds, subject: Subject, target: Target, device: Device
    ) -> list[Case]:
        if self.compares and device != "gpu":
            device = "cpu"
        name = subject.served.get(target.name, target.name)
        libraries = f"{self.prefix}/{LIBRARIES}"
        variables = {
            "TESTS": _TESTS,
            "PREFIX": self.prefix,
            "LIBDIR": LIBRARIES,
            "GFX": name,
        }
        folders = [f"{libraries}/{name}", libraries, subject.environment.get("LD_LIBRARY_PATH")]
        variables["LD_LIBRARY_PATH"] = ":".join(filter(None, folders))
        if subject.tree.exists(site := f"{self.prefix}/{SITE}"):
            # Under `rocsmith test`, no package has added the .pth file.
            modules = [site, subject.environment.get("PYTHONPATH")]
            variables["PYTHONPATH"] = ":".join(filter(None, modules))
        bed = testbeds.on(device, subject, target).bind(self.files, _TESTS).setting(variables)
        program = Program(("sh", "-euc", self.script), self.name, self.launches)
        return [run_program(bed, program, device).observing(is_required=self.compares)]


@dataclass(frozen=True)
class ModuleTest:
    """Code objects that have the interface of rocsmith's own kernels, and compute a workload."""

    name: str
    pattern: str
    workload: Workload
    table: Targets

    def cases(
        self, testbeds: Testbeds, subject: Subject, target: Target, device: Device
    ) -> list[Case]:
        cases = run_modules(
            testbeds.behind(()),  # Another card could keep a code object from its xnack setting.
            subject,
            target,
            name=self.name,
            pattern=self.pattern,
            workload=self.workload,
            table=self.table,
            device=device,
        )
        return list(cases)


RecipeTest = CommandTest | ModuleTest | InstalledSuite


def recipe_tests(
    stack: LockedStack, built: Sequence[FinishedBuild], target: Target, *, with_suites: bool = True
) -> Iterator[RecipeTest]:
    """Yield the tests of the builds that serve a target."""
    prefix, table = stack.spec.release.prefix, stack.project.targets
    (target,) = stack.code_targets([target])
    for build in built:
        recipe, files = stack.spec.recipes[build.recipe], build.folder / "test"
        has_tests = build.target == (target.name if recipe.per_target else None)
        if not has_tests or stack.spec.exclusion(recipe.name, target.name):
            continue
        for suite in own_suites(recipe, build.folder / KEPT) if with_suites else ():
            root = stack.lock.packages_of(stack.spec.build_root(recipe.name))
            yield InstalledSuite(suite, root, prefix, files)
        for title, test in recipe.tests.items():
            name = f"{recipe.name}.{title}"
            if test.needs_the_build and recipe.build:
                continue
            if test.run:
                yield CommandTest(
                    name, files, prefix, test.run, launches=test.launches, compares=test.compares
                )
                continue
            pattern = f"{prefix}/{str(test.modules).replace('{gfx}', target.name)}"
            for workload in stack.project.workloads([str(test.workload)]):
                yield ModuleTest(name, pattern, workload, table)


def recipe_cases(
    testbeds: Testbeds,
    tests: Iterable[RecipeTest],
    subject: Subject,
    target: Target,
    device: Device,
) -> list[Case]:
    return [case for test in tests for case in test.cases(testbeds, subject, target, device)]
