"""The builds of a stack as tasks. Packages that do not require each other build in parallel."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from rocsmith import progress
from rocsmith.build import reasons
from rocsmith.build.directory import BuildDirectory
from rocsmith.build.inputs import BuildConditions
from rocsmith.build.plan import BuildNode, build_nodes
from rocsmith.build.stage import stage
from rocsmith.engine.cache import ResultCache
from rocsmith.engine.tasks import Task, outputs, run_here, task
from rocsmith.lock.model import Package
from rocsmith.lock.stack import LockedStack
from rocsmith.results.sections import FinishedBuild, PlannedBuild
from rocsmith.spec.recipe import Build
from rocsmith.spec.targets import Target
from rocsmith.subjects.sandboxes import Sandboxes


@dataclass(frozen=True)
class Builder:
    cache: ResultCache
    sandboxes: Sandboxes
    stack: LockedStack
    delay: int = 0
    """See BuildConditions."""

    def plan(self, targets: Sequence[Target]) -> list[PlannedBuild]:
        """Say what `build` would do, with no download and no build."""
        nodes = build_nodes(self.cache, self.sandboxes, self.stack, targets)
        return [node.planned(self.cache, self.stack.name) for node in nodes]

    def tasks(self, targets: Sequence[Target]) -> list[tuple[BuildNode, Task[FinishedBuild]]]:
        nodes = build_nodes(self.cache, self.sandboxes, self.stack, targets)
        depths: dict[str, int] = {}
        for node in nodes:
            depths[node.reference] = max((depths[each] + 1 for each in node.requires), default=0)
        missing = (node for node in nodes if not self.cache.has(*node.entry))
        compiling = Counter(depths[node.reference] for node in missing if self._compile(node))
        tasks: dict[str, Task[FinishedBuild]] = {}
        for node in nodes:
            name = " ".join(filter(None, ("build", node.recipe, node.target_name)))
            required = [tasks[each] for each in node.requires]
            tasks[node.reference] = task(
                name, self._build, shared=True, downloads=self._downloads(node)
            )(node=node, required=outputs(required), peers=compiling[depths[node.reference]] or 1)
        return [(node, tasks[node.reference]) for node in nodes]

    def build(self, targets: Sequence[Target]) -> tuple[FinishedBuild, ...]:
        """Build what the cache lacks. Builds that finish are kept, even if another fails."""
        tasks = [build for _, build in self.tasks(targets)]
        return tuple(map(run_here(tasks, self.sandboxes.pool.jobs).value, tasks))

    @contextmanager
    def conditions(self, build: Build | None, peers: int = 1) -> Iterator[BuildConditions]:
        """`peers` builds compile at once, and share the cores and the memory."""
        if build is None:
            yield BuildConditions()
            return
        with self.sandboxes.pool.compile_jobs(build.memory_gib, peers) as jobs:
            yield BuildConditions(jobs, 0 if build.dated else self.delay)

    def _downloads(self, node: BuildNode) -> list[Package]:
        inputs = node.inputs
        tools = self.sandboxes.using("patch") if inputs.recipe.source.patches else self.sandboxes
        in_roots = (package for root in inputs.roots.values() for package in root)
        return [*tools.downloads, *inputs.packages, *in_roots]

    def _compile(self, node: BuildNode) -> Build | None:
        """Return the build that a package runs. Many packages only pick files."""
        recipe = self.stack.spec.recipes[node.recipe]
        return recipe.build if recipe.per_target == bool(node.target) else None

    def _build(
        self, node: BuildNode, required: Sequence[FinishedBuild], peers: int
    ) -> FinishedBuild:
        cache, stack, (kind, key) = self.cache, self.stack.name, node.entry
        planned, made = node.planned(cache, stack), []

        def make(folder: Path) -> None:
            title = f"Build {node.recipe}{f' for {node.target_name}' if node.target else ''}"
            with (
                self.conditions(self._compile(node), peers) as conditions,
                progress.step(title),
                cache.scratch() as scratch,
            ):
                where = (node.inputs, node.target, conditions, scratch / "build")
                directory = BuildDirectory(cache, self.sandboxes, stack, *where)
                stage(folder, directory, [each.folder for each in required], key)
            made.append(folder)

        folder = cache.entry(kind, key, make)
        reasons.remember(cache, stack, node.recipe, node.target_name, node.identity)
        planned = planned if made else replace(planned, cached=True, why=())
        return FinishedBuild(**vars(planned), folder=folder)
