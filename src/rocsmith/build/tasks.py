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
from rocsmith.cache.results import ResultCache
from rocsmith.execution.graph import Task, run_here
from rocsmith.lock.stack import LockedStack
from rocsmith.results.sections import FinishedBuild
from rocsmith.roots.sandboxes import Sandboxes
from rocsmith.spec.recipe import Build
from rocsmith.spec.targets import Target


@dataclass(frozen=True)
class Builder:
    cache: ResultCache
    sandboxes: Sandboxes
    stack: LockedStack
    delay: int = 0
    """See BuildConditions."""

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
            arguments = (node, required, compiling[depths[node.reference]] or 1)
            tasks[node.reference] = Task(name, self._build, arguments, shared=True)
        return [(node, tasks[node.reference]) for node in nodes]

    def build(self, targets: Sequence[Target]) -> tuple[FinishedBuild, ...]:
        """Build what the cache lacks. Builds that finish are kept, even if another fails."""
        tasks = [task for _, task in self.tasks(targets)]
        return tuple(map(run_here(tasks, self.sandboxes.pool.jobs).value, tasks))

    @contextmanager
    def conditions(self, build: Build | None, peers: int = 1) -> Iterator[BuildConditions]:
        """`peers` builds compile at once, and share the cores and the memory."""
        if build is None:
            yield BuildConditions()
            return
        with self.sandboxes.pool.compile_jobs(build.memory_gib, peers) as jobs:
            yield BuildConditions(jobs, 0 if build.dated else self.delay)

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
