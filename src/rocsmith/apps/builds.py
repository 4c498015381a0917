"""The builds of `rocsmith test`: the project's own in workspaces, and the rest from the cache."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace

from rocsmith import progress
from rocsmith.build import failures, workspace
from rocsmith.build.directory import BuildDirectory
from rocsmith.build.plan import BuildNode
from rocsmith.build.requirements import Requirement
from rocsmith.build.sources import SourceTree
from rocsmith.build.stage import stage
from rocsmith.build.tasks import Builder
from rocsmith.build.toolchain import Toolchain
from rocsmith.build.workspace import Workspace
from rocsmith.engine.tasks import Task
from rocsmith.errors import BuildError
from rocsmith.lock.model import Package
from rocsmith.results.sections import FinishedBuild


@dataclass(frozen=True, kw_only=True)
class IncrementalBuilder(Builder):
    """Builds the `edited` recipes in workspaces, which it holds as long as `cleanup`."""

    edited: Collection[str]
    cleanup: ExitStack
    toolchain: Toolchain | None = None
    directories: dict[tuple[str, str | None], BuildDirectory] = field(default_factory=dict)
    """The workspace of each (recipe, target) that has been built."""

    def _tasks(self, nodes: Sequence[BuildNode]) -> list[tuple[BuildNode, Task[FinishedBuild]]]:
        self._hold_workspaces(nodes)
        return super()._tasks(nodes)

    def _hold_workspaces(self, nodes: Sequence[BuildNode]) -> None:
        """Take the workspaces in one order, so that two commands cannot wait for each other."""
        project, base = str(self.stack.project.folder), self.toolchain and self.toolchain.subject
        for node in sorted(nodes, key=lambda node: node.title):
            if node.recipe in self.edited and node.compilation:
                names = (project, self.stack.name, node.title, node.inputs.targets)
                holding = workspace.held(self.cache, *names, base.name if base else None)
                self.directories[node.recipe, node.target_name] = BuildDirectory(
                    self.cleanup.enter_context(holding),
                    node.compilation,
                    node.target,
                    self.toolchain,
                )

    def _downloads(self, node: BuildNode) -> list[Package]:
        if self.toolchain:  # It takes the place of the build's root, which has the stack's ROCm.
            roots = {"tools": node.inputs.roots["tools"]} if self._is_staged(node.recipe) else {}
            node = replace(node, inputs=replace(node.inputs, roots=roots))
        return super()._downloads(node)

    def _build(
        self, node: BuildNode, required: Sequence[FinishedBuild], peers: int
    ) -> FinishedBuild:
        if node.recipe not in self.edited:
            return super()._build(node, required, peers)
        folder, is_new = self.cleanup.enter_context(self.cache.scratch()), False
        is_staged = self._is_staged(node.recipe)
        staged = {
            other: Requirement.at(build.folder)
            for other, build in zip(node.requires, required, strict=True)
            if is_staged or other.recipe != node.recipe
        }
        if directory := self.directories.get((node.recipe, node.target_name)):
            is_new = self._update(node, directory, staged, peers)
        if is_staged:
            stage(
                folder,
                cache=self.cache,
                sandboxes=SourceTree.of(node.inputs).tools(self.sandboxes),
                inputs=replace(node.inputs, relocated=node.inputs.relocated and not self.toolchain),
                target=node.target_name,
                installed=directory.installed if directory else None,
                required=list(staged.values()),
            )
        return FinishedBuild(
            recipe=node.recipe,
            target=node.target_name,
            reference=node.reference,
            cached=not is_new,
            why=(),
            compiles="yes" if is_new else "no",
            folder=folder,
        )

    def _is_staged(self, name: str) -> bool:
        """Whether a test or another recipe needs the files as they would ship."""
        recipes = self.stack.spec.recipes
        is_required = any(name in recipe.requires for recipe in recipes.values())
        return is_required or not all(test.needs_the_build for test in recipes[name].tests.values())

    def _update(
        self,
        node: BuildNode,
        directory: BuildDirectory,
        staged: Mapping[BuildNode, Requirement],
        peers: int,
    ) -> bool:
        """Build what is out of date, and return whether anything was."""
        recipe = self.stack.spec.recipes[node.recipe]
        space = Workspace(
            self.cache,
            recipe,
            directory,
            required=[staged[other] for other in node.compiled_against],
            installs=self._is_staged(node.recipe) or bool(recipe.build and recipe.build.python),
        )
        if space.is_current():
            return False
        with (
            self.conditions(node.recipe, peers) as conditions,
            progress.step(f"Compile {node.title}"),
        ):
            done = space.build(conditions)
        if done.status != 0:
            (log := directory.folder / "build.log").write_text(done.output, encoding="utf-8")
            error = failures.explained(node.title, done)
            fix = self.toolchain.advice if self.toolchain and error.fix else error.fix
            raise BuildError(error.message, fix=f"{fix} The whole log is {log}.".strip())
        return True
