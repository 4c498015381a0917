"""`rocsmith test`: build what has changed, and run the recipes' tests on each target."""

import functools
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace

from rocsmith import progress
from rocsmith.apps.bases import opened_base, without_rocm
from rocsmith.apps.builds import IncrementalBuilder
from rocsmith.build.directory import BuildDirectory
from rocsmith.build.workspace import COMPILER_CACHE
from rocsmith.check.examining import Examiner, cards_of
from rocsmith.check.running.limits import declared
from rocsmith.check.running.own_suites import REQUIRED, OwnSuite, library_path, own_suites
from rocsmith.check.running.recipe_tests import RecipeTest, recipe_tests
from rocsmith.device.testbed import Testbeds
from rocsmith.errors import UsageError
from rocsmith.formats.tree import Tree
from rocsmith.lock.stack import LockedStack
from rocsmith.release import installing
from rocsmith.results.cases import Case
from rocsmith.results.result import Result, TestResults
from rocsmith.results.sections import FinishedBuild
from rocsmith.results.verdict import Device
from rocsmith.spec.stack_spec import StackSpec
from rocsmith.spec.targets import Target, TargetChoice
from rocsmith.subjects import layered
from rocsmith.subjects.names import SubjectName
from rocsmith.subjects.subject import Subject

_INSTALLED = "/installed"


@dataclass(frozen=True, kw_only=True)
class TestRequest:
    __test__ = False  # pytest would take it for a test by its name.

    recipes: Sequence[str]
    targets: TargetChoice
    base: SubjectName | None
    device: Device
    beside: tuple[Target, ...]
    environment: Mapping[str, str] = field(default_factory=dict)
    timeout: float | None = None


def build_and_test(examiner: Examiner, stack: LockedStack, request: TestRequest) -> Result:
    services, name = examiner.services, f"stack:{stack.name}"
    tested = list(dict.fromkeys(request.recipes)) or _own_recipes(stack.spec)
    stack = stack.only(tested)
    if request.base:
        stack, name = without_rocm(stack, tested), f"{name} over {request.base}"
    targets = _targets(stack, request)
    recipes = stack.spec.recipes
    with ExitStack() as cleanup:
        toolchain = opened_base(examiner, stack, request.base, cleanup) if request.base else None
        builder = IncrementalBuilder(
            services.cache,
            services.sandboxes,
            stack,
            edited=[name for name in recipes if toolchain or name in stack.spec.trees],
            cleanup=cleanup,
            toolchain=toolchain,
        )
        built = builder.build(targets)
        tests = _Tests(services.testbeds.behind(request.beside), builder, built, request)
        cards = cards_of(stack.project.targets, targets)
        runs = {recipe: list(tests.runs(recipe, targets)) for recipe in tested}
        _require_tests(runs)
        results = services.pool.map(operator.call, [run for own in runs.values() for run in own])
    cases = [declared(case, stack.spec.limits) for cases in results for case in cases]
    return Result(name, cards).joined(TestResults.asking(request.device, cards, cases))


def _own_recipes(spec: StackSpec) -> list[str]:
    """Return the recipes to test when none is named: the project's own, or else all with tests."""
    own = list(dict.fromkeys([*spec.added_recipes, *spec.trees]))
    candidates = (spec.recipes[name] for name in own or spec.recipes)
    chosen = [recipe.name for recipe in candidates if recipe.tests or recipe.runs_own_suite]
    if not chosen:
        raise _no_tests(own or [f"The stack {spec.stack.name}"])
    return chosen


def _targets(stack: LockedStack, request: TestRequest) -> tuple[Target, ...]:
    if request.base and request.targets.named:
        return request.targets.named
    return stack.targets(request.targets, to_release=False)


def _require_tests(runs: Mapping[str, Sequence[object]]) -> None:
    lacking = [name for name, own in runs.items() if not own]
    if len(lacking) == len(runs):
        raise _no_tests(lacking)
    for name in lacking:
        progress.note(f"{name} has no test.")


def _no_tests(names: Sequence[str]) -> UsageError:
    return UsageError(
        f"{' and '.join(names)} has no test, so no kernel was checked.",
        fix='Turn its CTest, Meson or pytest suite on in the recipe\'s "build", or give the recipe '
        "a command, as in `tests: {demo: {run: $PREFIX/bin/demo}}`.",
    )


@dataclass(frozen=True)
class _Tests:
    """The tests of builds that have finished."""

    testbeds: Testbeds
    builder: IncrementalBuilder
    built: Sequence[FinishedBuild]
    request: TestRequest

    def runs(self, name: str, targets: Sequence[Target]) -> Iterator[Callable[[], list[Case]]]:
        """Yield a function for each test of a recipe on each card."""
        stack = self.builder.stack
        recipe, builds = stack.spec.recipes[name], [b for b in self.built if b.recipe == name]
        for target in targets:
            code = stack.spec.served.get(target.name, target.name)
            if why := stack.spec.exclusion(name, code):
                progress.note(f"{name} is not built for {target.name}: {why}")
                continue
            directory = self.builder.directories.get((name, code if recipe.per_target else None))
            tests = list(recipe_tests(stack, builds, target, with_suites=not directory))
            for card in cards_of(stack.project.targets, [target]):
                for suite in own_suites(recipe, directory.folder) if directory else ():
                    assert directory
                    yield functools.partial(self._in_workspace, suite, directory, card, code)
                for test in tests:
                    yield functools.partial(self._when_staged, test, self._staged, card)

    def _in_workspace(
        self, suite: OwnSuite, directory: BuildDirectory, card: Target, code: str
    ) -> list[Case]:
        sandbox = directory.root()
        mounts = {**sandbox.tree.mounts, REQUIRED: directory.folder / "required"}
        if (installed := directory.installed / "usr").is_dir():
            mounts[_INSTALLED] = installed
        tree, variables = Tree(sandbox.tree.top, mounts), dict(sandbox.environment)
        folders = library_path(tree, [_INSTALLED, REQUIRED], code)
        folders += filter(None, variables.get("LD_LIBRARY_PATH", "").split(":"))
        variables |= {"LD_LIBRARY_PATH": ":".join(folders), "INSTALLED": _INSTALLED}
        variables |= {"PREFIX": _INSTALLED, **self.request.environment}
        base = self.builder.toolchain.subject if self.builder.toolchain else Subject("", tree)
        subject = Subject(
            "the build's root",
            tree,
            own_folders=(*folders, *base.own_folders),
            environment=variables,
            compiler_cache=directory.folder / COMPILER_CACHE,
            other_folders=base.other_folders,
        )
        device, timeout = self.request.device, self.request.timeout
        return [suite.case(self.testbeds, subject, card, device, variables={}, timeout=timeout)]

    def _when_staged(self, test: RecipeTest, subject: Subject, card: Target) -> list[Case]:
        cases = test.cases(self.testbeds, subject, card, self.request.device)
        return [case.observing(is_required=True) for case in cases]

    @functools.cached_property
    def _staged(self) -> Subject:
        """The files as they would ship, over the stack's base root or over --base."""
        builder = self.builder
        folder = builder.cleanup.enter_context(builder.cache.scratch())
        prefix, given = builder.stack.spec.release.prefix, self.request.environment
        built = [build for build in self.built if (build.folder / "common").is_dir()]
        if not builder.toolchain:
            root = builder.sandboxes.roots.root(builder.stack.lock, "base")
            return replace(installing.staged(folder, root, prefix, built), environment=given)
        installing.lay_built(folder, prefix, built)
        base = builder.toolchain.subject
        scratch = builder.cleanup.enter_context(builder.cache.scratch())
        subject = layered.over(base.name, base, [folder], scratch)
        return replace(subject, environment={**subject.environment, **given})
