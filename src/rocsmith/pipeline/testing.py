"""Testing a release's packages for one target, in a root that has only what they depend on."""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter

from rocsmith import progress
from rocsmith.audit.run import audit
from rocsmith.build.conan import Built
from rocsmith.build.inputs import Inputs
from rocsmith.cache import code_digest, digest
from rocsmith.findings import finding
from rocsmith.formats.tree import Tree
from rocsmith.pipeline import stack
from rocsmith.pipeline.limits import declared
from rocsmith.pipeline.order import Order
from rocsmith.pipeline.result import CasesFailedError, Tested
from rocsmith.pipeline.stack import Packaged
from rocsmith.roots.machine import Machine
from rocsmith.roots.subject import Subject
from rocsmith.smoke.cases import Case
from rocsmith.smoke.modules import run_modules
from rocsmith.smoke.programs import Program, run_program
from rocsmith.smoke.suite import Device, smoke, testbed
from rocsmith.spec.recipe import LIBRARIES, Launch
from rocsmith.spec.targets import Target
from rocsmith.spec.workloads import Workload

_TESTS = "/tmp/tests"
_TESTED = TypeAdapter(Tested)


def remembered(machine: Machine, key: str, run: Callable[[], Tested]) -> Tested:
    """Only a pass is remembered, as a failure may have been the machine's."""

    def make(folder: Path) -> None:
        (folder / "tested.json").write_bytes(_TESTED.dump_json(run().passed()))

    try:
        folder = machine.cached("tests", key, make)
    except CasesFailedError as error:
        return error.tested
    return _TESTED.validate_json((folder / "tested.json").read_bytes())


def without_a_gpu(inputs: Inputs, built: Sequence[Built], order: Order) -> Tested:
    """Precompile, package and test. Each target is a task that needs no other."""

    def task(name: str) -> Tested:
        targets = order.only([name]).targets
        with inputs.machine.scratch() as compiled:
            try:
                packaged = stack.package(inputs, built, targets, order.workloads, compiled)
            except CasesFailedError as error:
                return error.tested
            tests = (_test(inputs, packaged, each, order.workloads, compiled) for each in targets)
            return sum(tests, Tested())

    return sum(inputs.machine.map(task, stack.names(order.targets)), Tested())


def on_hardware(inputs: Inputs, packaged: Packaged, order: Order) -> Tested:
    """A GPU's state is no input that has a digest, so this is never remembered."""
    workloads = [*order.workloads, *inputs.project.workloads(inputs.spec.release.executed)]
    limited = {limit.workload for limit in inputs.spec.limits}
    cases: list[Case] = []
    workloads = [each for each in dict.fromkeys(workloads) if each.name not in limited]
    for target in stack.one_of_each(order.targets):
        with stack.installed(inputs, packaged, [target]) as subject:
            if subject.found_miopen:
                cases += smoke(inputs.machine, subject, [target], workloads, device="gpu")
            cases += recipe_cases(inputs, packaged, subject, target, "gpu")
    return Tested(tuple(cases))


def _test(
    inputs: Inputs,
    packaged: Packaged,
    target: Target,
    workloads: Sequence[Workload],
    compiler_cache: Path,
) -> Tested:
    limited = inputs.project.workloads(limit.workload for limit in inputs.spec.limits)
    executed = inputs.project.workloads(inputs.spec.release.executed)

    def run() -> Tested:
        with stack.installed(inputs, packaged, [target]) as subject:
            subject = replace(subject, compiler_cache=compiler_cache)

            def on_the_cpu() -> Tested:
                if not (executed and subject.found_miopen):
                    return Tested()
                cases = smoke(inputs.machine, subject, [target], executed, device="cpu")
                return Tested.asking("cpu", [target], cases)

            def the_rest() -> Tested:
                own = recipe_cases(inputs, packaged, subject, target, "cpu")
                return _run(inputs, subject, target, workloads, limited) + Tested(tuple(own))

            return sum(inputs.machine.map(operator.call, [the_rest, on_the_cpu]), Tested())

    key = digest(
        stack.installed_key(inputs, [packaged.common, *packaged.of_targets([target])]),
        stack.device_key(inputs, target, [*workloads, *limited]),
        stack.device_key(inputs, target, executed),
        [limit.model_dump() for limit in inputs.spec.limits],
        [
            (each.reference, name, launch.model_dump(), workload and workload.model_dump())
            for each, name, launch, workload in _launches(inputs, packaged, target)
        ],
        code_digest("audit", "formats", "roots", "pipeline/testing.py", "pipeline/limits.py"),
    )
    return remembered(inputs.machine, key, run)


def _launches(
    inputs: Inputs, packaged: Packaged, target: Target
) -> Iterator[tuple[Built, str, Launch, Workload | None]]:
    for built in packaged.built:
        recipe = inputs.spec.recipes[built.recipe]
        has_tests = built.target == (target.name if recipe.per_target else None)
        if has_tests and not inputs.spec.exclusion(recipe.name, target.name):
            for name, launch in recipe.tests.items():
                named = inputs.project.workloads([launch.workload]) if launch.workload else [None]
                yield from ((built, f"{recipe.name}.{name}", launch, each) for each in named)


def recipe_cases(
    inputs: Inputs, packaged: Packaged, subject: Subject, target: Target, device: Device
) -> list[Case]:
    """The tests that the recipes have of their own."""
    prefix = inputs.spec.release.prefix
    cases: list[Case] = []
    for built, name, launch, workload in _launches(inputs, packaged, target):
        where, files = (inputs.machine, subject, target, name), built.folder / "test"
        if launch.modules and workload:
            pattern = f"{prefix}/{launch.modules.replace('{gfx}', target.name)}"
            twins, table = Tree(files).files(launch.ir) if launch.ir else {}, inputs.project.targets
            cases += run_modules(
                *where, pattern, workload=workload, table=table, twins=twins, device=device
            )
        else:
            libraries = f"{prefix}/{LIBRARIES}"
            variables = {"TESTS": _TESTS, "PREFIX": prefix, "LIBDIR": LIBRARIES, "GFX": target.name}
            variables["LD_LIBRARY_PATH"] = f"{libraries}/{target.name}:{libraries}"
            bed = testbed(inputs.machine, subject, target, device).bind(files, _TESTS)
            program = Program(("sh", "-euc", str(launch.run)), name)
            cases.append(run_program(bed.setting(variables), program))
    return cases


def _run(
    inputs: Inputs,
    subject: Subject,
    target: Target,
    workloads: Sequence[Workload],
    limited: Sequence[Workload],
) -> Tested:
    machine = inputs.machine
    with progress.step(f"Audit {target}"):
        audited = subject.libraries or workloads
        findings = audit(subject, inputs.project.targets, [target]).findings if audited else ()
        if not (workloads or subject.found_miopen):
            return Tested(findings=findings)
    # Elsewhere this is the subject's choice. Here a recipe has failed to ship a file.
    findings = tuple(
        replace(each, severity="error") if each.code == "heuristic-model-missing" else each
        for each in findings
    )
    cases: list[Case] = []
    if not inputs.spec.release.extends:
        with progress.step(f"Test {target} with the kernel database"):
            cases += map(_compiled_nothing, smoke(machine, subject, [target], workloads))
    # Precompiled kernels would hide a broken compiler.
    with progress.step(f"Test {target} with no kernel database"):
        cases += smoke(machine, subject, [target], workloads, kernel_db=False)
    # A limit that is too large for this card is listed all the same, but makes no case.
    more = [workload for workload in limited if workload not in workloads]
    cases += (case for case in smoke(machine, subject, [target], more) if case.status != "not-run")
    judged = (declared(case, inputs.spec.limits) for case in cases)
    return Tested.asking("virtual", [target] if workloads else [], judged) + Tested((), findings)


def _compiled_nothing(case: Case) -> Case:
    if case.status != "pass" or not case.compiles:
        return case
    detail = f"{case.workload} was precompiled, yet it compiled {case.compiles} kernels."
    stale = finding("kernel-db-stale", detail, target=case.target)
    return replace(case, status="fail", findings=(stale, *case.findings))
