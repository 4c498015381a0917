"""The builds of a stack as tasks. Builds that do not require each other run in parallel."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from rocsmith import progress
from rocsmith.build import failures, reasons
from rocsmith.build.compiling import Compilation
from rocsmith.build.directory import BuildConditions, BuildDirectory
from rocsmith.build.forecast import forecast
from rocsmith.build.plan import BuildNode, build_nodes
from rocsmith.build.requirements import Requirement
from rocsmith.build.sources import SourceTree
from rocsmith.build.stage import stage
from rocsmith.engine.cache import ResultCache
from rocsmith.engine.tasks import Task, outputs, run_here, task
from rocsmith.errors import BuildError
from rocsmith.formats.tree import lay
from rocsmith.lock.model import Package
from rocsmith.lock.stack import LockedStack
from rocsmith.results.sections import KEPT, FinishedBuild, PlannedBuild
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
        return forecast(
            self.cache, self.stack.name, build_nodes(self.sandboxes, self.stack, targets)
        )

    def tasks(self, targets: Sequence[Target]) -> list[tuple[BuildNode, Task[FinishedBuild]]]:
        return self._tasks(build_nodes(self.sandboxes, self.stack, targets))

    def _tasks(self, nodes: Sequence[BuildNode]) -> list[tuple[BuildNode, Task[FinishedBuild]]]:
        peers = self._peers(nodes)
        tasks: dict[BuildNode, Task[FinishedBuild]] = {}
        for node in nodes:
            name = " ".join(filter(None, ("build", node.recipe, node.target_name)))
            tasks[node] = task(name, self._build, shared=True, downloads=self._downloads(node))(
                node=node,
                required=outputs(tasks[other] for other in node.requires),
                peers=peers[node],
            )
        return list(tasks.items())

    def build(self, targets: Sequence[Target]) -> tuple[FinishedBuild, ...]:
        """Build what the cache lacks. Builds that finish are kept, even if another fails."""
        tasks = [build for _, build in self.tasks(targets)]
        return tuple(map(run_here(tasks, self.sandboxes.pool.jobs).value, tasks))

    @contextmanager
    def conditions(self, recipe: str, peers: int = 1) -> Iterator[BuildConditions]:
        """Reserve cores and memory for compiling a recipe, as one of `peers` parallel builds."""
        build = self.stack.spec.recipes[recipe].build
        assert build
        with self.sandboxes.pool.compile_jobs(build.memory_gib, peers) as jobs:
            yield BuildConditions(jobs=jobs, delay=0 if build.dated else self.delay)

    def _peers(self, nodes: Sequence[BuildNode]) -> dict[BuildNode, int]:
        """Estimate how many builds compile beside each one: those at its depth in the graph."""
        depths: dict[BuildNode, int] = {}
        for node in nodes:
            depths[node] = max((depths[other] + 1 for other in node.requires), default=0)
        planned = zip(nodes, forecast(self.cache, self.stack.name, nodes), strict=True)
        compiling = Counter(depths[node] for node, build in planned if build.compiles != "no")
        return {node: compiling[depth] or 1 for node, depth in depths.items()}

    def _downloads(self, node: BuildNode) -> list[Package]:
        inputs = node.inputs
        tools = SourceTree.of(inputs).tools(self.sandboxes)
        in_roots = (package for root in inputs.roots.values() for package in root)
        return [*tools.downloads, *inputs.packages, *in_roots]

    def _build(
        self, node: BuildNode, required: Sequence[FinishedBuild], peers: int
    ) -> FinishedBuild:
        """Take a build from a cache, or else stage it, compiling only if no cache has that."""
        cache = self.cache
        staged = {
            other: Requirement.at(build.folder)
            for other, build in zip(node.requires, required, strict=True)
        }
        outcome = PlannedBuild(
            recipe=node.recipe,
            target=node.target_name,
            reference=node.reference,
            cached=True,
            why=(),
        )

        def make(folder: Path) -> None:
            nonlocal outcome
            with progress.step(f"Build {node.title}"):
                installed, is_new = self._installed(node, staged, peers)
                stage(
                    folder,
                    cache=cache,
                    sandboxes=SourceTree.of(node.inputs).tools(self.sandboxes),
                    inputs=node.inputs,
                    target=node.target_name,
                    installed=installed,
                    required=list(staged.values()),
                )
            why = reasons.explain(cache, self.stack.name, node)
            outcome = replace(outcome, cached=False, why=why, compiles="yes" if is_new else "no")

        folder = cache.entry(node.kind, node.stage_key(list(staged.values())), make)
        if outcome.cached and node.compilation:
            # Keep the compiled files too, for when rocsmith or the recipe's `files` change.
            against = [staged[other] for other in node.compiled_against]
            cache.touch("compiled", node.compilation.key(node.target, against))
        reasons.remember(cache, self.stack.name, node)
        return FinishedBuild(**vars(outcome), folder=folder)

    def _installed(
        self, node: BuildNode, staged: Mapping[BuildNode, Requirement], peers: int
    ) -> tuple[Path | None, bool]:
        """Return what a node's script installs, if it has one, and whether it was run just now."""
        if not (compilation := node.compilation):
            return None, False
        required, is_new = [staged[other] for other in node.compiled_against], False

        def make(folder: Path) -> None:
            nonlocal is_new
            self._compile(
                folder, node=node, compilation=compilation, required=required, peers=peers
            )
            is_new = True

        folder = self.cache.entry("compiled", compilation.key(node.target, required), make)
        return folder, is_new

    def _compile(
        self,
        folder: Path,
        *,
        node: BuildNode,
        compilation: Compilation,
        required: Sequence[Requirement],
        peers: int,
    ) -> None:
        with (
            self.conditions(node.recipe, peers) as conditions,
            progress.step(f"Compile {node.title}"),
            self.cache.scratch() as scratch,
        ):
            directory = BuildDirectory(scratch / "build", compilation, node.target)
            directory.prepare(self.cache, required)
            done = directory.run(conditions)
            if done.status != 0:
                error = failures.explained(node.title, done)
                log = failures.keep(self.cache, self.stack.name, directory, done.output)
                fix = f"The whole log is {log}. `rocsmith shell` opens the sandbox as it was left."
                raise BuildError(error.message, fix=f"{error.fix} {fix}".strip())
            lay(directory.installed, folder)
            if compilation.keeps_build:
                for name in ("src", "build"):
                    lay(directory.folder / name, folder, f"{KEPT}/{name}")
