"""Testing a release's packages for one target, in a root that has only what they depend on."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self

from pydantic import TypeAdapter

from rocsmith import progress
from rocsmith.check.audit.audit import Audit
from rocsmith.check.running.limits import declared
from rocsmith.check.running.recipe_tests import RecipeTest, recipe_cases, recipe_tests
from rocsmith.check.running.usage import used_by
from rocsmith.check.workloads.suite import runnable, smoke
from rocsmith.device.testbed import Testbeds
from rocsmith.findings import finding
from rocsmith.libraries.miopen.library import MIOPEN
from rocsmith.lock.stack import LockedStack
from rocsmith.release.installing import Installation, installed
from rocsmith.release.precompiling import CompilerCaches
from rocsmith.release.python_tests import import_tests
from rocsmith.results.cases import Case
from rocsmith.results.result import TestResults
from rocsmith.results.sections import FinishedBuild
from rocsmith.spec.recipe import Limit
from rocsmith.spec.stack_spec import StackSpec
from rocsmith.spec.targets import Target, Targets
from rocsmith.spec.workloads import Workload
from rocsmith.subjects.subject import Subject

Scope = Literal["all", "base", "added"]
"""Whose tests: those of a whole stack, of its base, or of the packages that it adds."""

_STORED = TypeAdapter(TestResults)
_FILE = "tested.json"


@dataclass(frozen=True)
class TargetTests:
    """All that a release runs for one target."""

    target: Target
    table: Targets
    workloads: Sequence[Workload]
    executed: Sequence[Workload]
    limits: Sequence[Limit]
    limited: Sequence[Workload]
    """The workloads that `limits` say fail on this target even when they are only launched."""
    repaired: Sequence[Workload]
    """The workloads that fail without one of the repairs."""
    own: Sequence[RecipeTest]
    beside: tuple[Target, ...]
    """See `card_without_code`."""

    @classmethod
    def of(
        cls,
        stack: LockedStack,
        built: Sequence[FinishedBuild],
        target: Target,
        workloads: Sequence[Workload],
        scope: Scope = "all",
    ) -> Self:
        project, added = stack.project, stack.spec.added_recipes
        recipes = {
            name: recipe
            for name, recipe in stack.spec.recipes.items()
            if scope == "all" or (name in added) == (scope == "added")
        }
        built = [build for build in built if build.recipe in recipes]
        own = [*import_tests(stack, built, target.name), *recipe_tests(stack, built, target)]
        limits = replace(stack.spec, recipes=recipes).limits
        executed = project.workloads(() if scope == "added" else stack.spec.release.executed)
        workloads = () if scope == "added" else workloads
        named = (
            limit.workload
            for limit in limits
            if not limit.executed and limit.holds_for(target.name)
        )
        limited = project.workloads(name for name in named if name in project.named_workloads)
        repairs = (repair for recipe in recipes.values() for repair in recipe.repairs)
        repaired = project.workloads(name for repair in repairs for name in repair.shown_by)
        return cls(
            target=target,
            table=project.targets,
            workloads=workloads,
            executed=executed,
            limits=limits,
            limited=limited,
            repaired=repaired,
            own=own,
            beside=card_without_code(stack.spec, project.targets, target),
        )


def card_without_code(spec: StackSpec, table: Targets, target: Target) -> tuple[Target, ...]:
    """Return an APU that the stack must hide, for some tests to list first, or else nothing.

    A stack needs its own runtime to hide a card. Such an APU turns xnack off, so a target that has
    it on, as gfx90c does from the start, is tested alone.
    """
    if not spec.has_hsa_runtime or target.as_sold().xnack:
        return ()
    others = (table.named(name) for name in table.processors if name not in spec.targets)
    return tuple(other for other in others if other.card and other.card.reserved_mib)[:1]


def store_pass(folder: Path, tested: TestResults) -> None:
    """Write results that have passed, or raise CasesFailedError.

    A failure is never cached, as the machine may have caused it.
    """
    (folder / _FILE).write_bytes(_STORED.dump_json(tested.passed()))


def stored_pass(folder: Path) -> TestResults:
    return _STORED.validate_json((folder / _FILE).read_bytes())


def without_a_gpu(
    testbeds: Testbeds, compiled: CompilerCaches, what: Installation, tests: TargetTests
) -> TestResults:
    """Audit, and run the tests on the virtual GPU and the CPU. Raises CasesFailedError."""
    folder = testbeds.cache.result(
        "tests", _test, testbeds=testbeds, compiled=compiled, what=what, tests=tests
    )
    return stored_pass(folder)


def on_hardware(
    testbeds: Testbeds, what: Installation, tests: TargetTests, required: bool
) -> TestResults:
    """Run the tests on a real GPU. The result is never cached. Raises CasesFailedError."""
    target, every = tests.target, dict.fromkeys([*tests.workloads, *tests.executed])
    workloads = [workload for workload in every if workload not in tests.limited]
    with installed(testbeds.cache, testbeds.sandboxes, what) as subject:
        own = recipe_cases(testbeds, tests.own, subject, target, device="gpu")
        cases = [declared(case, tests.limits) for case in own]
        cases[:0] = smoke(testbeds, subject, [target], runnable(subject, workloads), device="gpu")
    return TestResults.asking("gpu", [target] if required else [], cases).passed()


def _test(
    folder: Path,
    testbeds: Testbeds,
    compiled: CompilerCaches,
    what: Installation,
    tests: TargetTests,
) -> None:
    target = tests.target
    with installed(testbeds.cache, testbeds.sandboxes, what) as subject:
        subject = compiled.given_to(subject, target)

        def on_the_cpu() -> TestResults:
            if not (workloads := runnable(subject, tests.executed)):
                return TestResults()
            cases = smoke(testbeds, subject, [target], workloads, device="cpu")
            judged = (declared(case, tests.limits) for case in cases)
            return TestResults.asking("cpu", [target], judged)

        def the_rest() -> TestResults:
            behind = testbeds.behind(tests.beside)
            cases = recipe_cases(behind, tests.own, subject, target, device="auto")
            own = TestResults(tuple(declared(case, tests.limits) for case in cases))
            return _audit_and_smoke(testbeds, subject, tests, precompiled=not what.extends) + own

        results = testbeds.pool.map(operator.call, [the_rest, on_the_cpu])
        tested = sum(results, TestResults())
        tested += TestResults(coverage=used_by(tested.cases, subject.tree))
    store_pass(folder, tested)


def _audit_and_smoke(
    testbeds: Testbeds, subject: Subject, tests: TargetTests, *, precompiled: bool
) -> TestResults:
    target, workloads = tests.target, tests.workloads
    with progress.step(f"Audit {target}"):
        audit = Audit(subject, tests.table)
        findings = audit.findings([target]) if workloads or not audit.is_empty else ()
        if not (workloads or MIOPEN.find(subject)):
            return TestResults(findings=findings, coverage=audit.coverage)
    # A missing model is only a warning in an audit. Here, a recipe has failed to ship it.
    findings = tuple(
        replace(found, severity="error") if found.code == "heuristic-model-missing" else found
        for found in findings
    )
    cases: list[Case] = []
    if workloads and precompiled:
        with progress.step(f"Test {target} with the kernel database"):
            behind = testbeds.behind(tests.beside)
            cases += map(_compiled_nothing, smoke(behind, subject, [target], workloads))
    if workloads:
        # Precompiled kernels would hide a broken compiler.
        with progress.step(f"Test {target} with no kernel database"):
            cases += smoke(testbeds, subject, [target], workloads, kernel_db=False)
    # The workloads of limits and repairs run too, unless they are too large for this card.
    named = dict.fromkeys((*tests.limited, *tests.repaired))
    more = [workload for workload in named if workload not in workloads]
    cases += (case for case in smoke(testbeds, subject, [target], more) if case.status != "not-run")
    judged = (declared(case, tests.limits) for case in cases)
    tested = TestResults.asking("virtual", [target] if workloads else [], judged)
    return tested + TestResults(findings=findings, coverage=audit.coverage)


def _compiled_nothing(case: Case) -> Case:
    """Fail a case that compiled a kernel, although it had the kernel database."""
    if case.status != "pass" or not case.compiles:
        return case
    detail = f"{case.workload} was precompiled, yet it compiled {case.compiles} kernels."
    stale = finding("kernel-db-stale", detail, target=case.target)
    return case.with_findings(stale)
