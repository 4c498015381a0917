"""Running a release's graph on this machine, and gathering its result."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from rocsmith.build import licences
from rocsmith.build.repairs import omitted
from rocsmith.device import gpu
from rocsmith.engine.tasks import Outcomes, downloads_of, ordered, run_here
from rocsmith.findings import Finding, finding
from rocsmith.lock.stack import LockedStack
from rocsmith.release.graph import ReleaseGraph, release_graph
from rocsmith.release.request import ReleaseRequest
from rocsmith.results.delivery import OutputFile
from rocsmith.results.result import CasesFailedError, Result, TestResults
from rocsmith.results.sections import Built, FinishedBuild, RecipeVersion
from rocsmith.services import Services
from rocsmith.spec.targets import Target


@dataclass(frozen=True)
class ReleaseFiles:
    result: Result
    files: Sequence[OutputFile] = ()
    """Empty if a test failed."""


def release_here(
    services: Services, stack: LockedStack, request: ReleaseRequest, delay: int = 0
) -> ReleaseFiles:
    with release_graph(services, stack, request, gpus=own_gpus(request), delay=delay) as graph:
        # Fetch everything in one step, unless a remote cache may make most of it unnecessary.
        if not (services.cache.remotes or services.store.offline):
            services.store.fetch(downloads_of([graph.files]))
        return finish(graph)


def own_gpus(request: ReleaseRequest) -> tuple[str, ...]:
    """Return the targets to test on hardware, and refuse one that this machine has no GPU for."""
    for name in request.hardware:
        gpu.with_target(gpu.find(), name)
    return request.hardware


def finish(graph: ReleaseGraph, known: Outcomes | None = None) -> ReleaseFiles:
    """Run the tasks that have no outcome in `known`."""
    outcomes = run_here([*graph.tests, graph.files], graph.services.pool.jobs, known)
    result = result_of(graph, outcomes)
    return ReleaseFiles(result, outcomes.value(graph.files) if result.status == "pass" else ())


def result_of(graph: ReleaseGraph, outcomes: Outcomes) -> Result:
    """Gather the builds and the tests of a graph that has run."""
    stack, request = graph.stack, graph.request
    result = Result(f"stack:{stack.name}", built=Built())
    if built := tuple(outcomes.value(task) for _, task in graph.builds):
        recipes = stack.spec.recipes.values()
        result = replace(
            result,
            targets=request.targets,
            workloads=request.workloads,
            built=Built(
                builds=built,
                components=tuple(_versions(stack)),
                repairs=tuple(
                    (recipe.name, repair) for recipe in recipes for repair in recipe.repairs
                ),
                limits=tuple(
                    limit
                    for limit in stack.spec.limits
                    if any(limit.holds_for(target.name) for target in request.targets)
                ),
            ),
            tested=TestResults(findings=tuple(_omissions(stack, built, request.targets))),
        )
    tests = [*graph.tests, *graph.image_tests]
    for task in ordered(tests):
        if isinstance(failure := outcomes.failures.get(task.name), CasesFailedError):
            result = result.joined(failure.tested)
        elif task in tests and task.name in outcomes.values:
            result = result.joined(outcomes.values[task.name])
    return result.joined(TestResults(findings=tuple(_never_launched(result))))


def _never_launched(result: Result) -> Iterator[Finding]:
    """Warn about libraries whose kernels no test launched. Loose code objects are skipped."""
    if result.status != "pass":
        return
    coverage = result.tested.coverage
    launched = {row.library for row in coverage if row.checked == "launched"}
    for row in coverage:
        has_code = (row.targets or row.partial) and not row.library.startswith("/")
        if has_code and row.library not in launched:
            yield finding("device-code-not-launched", f"It is {row.library}.")


def _versions(stack: LockedStack) -> Iterator[RecipeVersion]:
    for recipe in stack.spec.recipes.values():
        parts = stack.components(recipe.name)
        named = (
            f"{part.source or part.name} {part.source_version or part.version}" for part in parts
        )
        yield RecipeVersion(recipe.name, recipe.version, tuple(dict.fromkeys(named)))


def _omissions(
    stack: LockedStack, built: Sequence[FinishedBuild], targets: Sequence[Target]
) -> Iterator[Finding]:
    """Report what a release lacks: excluded targets, a commit, licence texts and omitted files."""
    for recipe, target, why in stack.exclusions(targets):
        yield finding(
            "target-excluded", f"Recipe {recipe} is not built for {target}: {why}", target=target
        )
    for name, tree in stack.spec.trees.items():
        if tree.is_modified:
            since = f"has changed since {tree.commit}" if tree.commit else "has no commit yet"
            yield finding("uncommitted-changes", f"The tree of {name} {since}.")
    for build in built:
        for component in () if build.target else licences.without_text(build.folder):
            yield finding(
                "licence-text-missing", f"Recipe {build.recipe} has none for {component}."
            )
        repairs = stack.spec.recipes[build.recipe].repairs
        for repair, files in zip(repairs, omitted(build.folder), strict=True):
            if files:
                detail = f"{repair.why} Left out: {', '.join(files)}. Lost: {repair.loses}"
                yield finding("left-out", detail, target=build.target)
