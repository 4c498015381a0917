"""All that the build of one recipe is made from. The build is given nothing else."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from rocsmith.engine.keys import HashedPath
from rocsmith.lock.components import Component, components
from rocsmith.lock.model import Package, Upstream
from rocsmith.lock.stack import LockedStack
from rocsmith.spec.recipe import Recipe
from rocsmith.spec.targets import Target
from rocsmith.subjects.sandbox import Sandbox
from rocsmith.subjects.sandboxes import Sandboxes


@dataclass(frozen=True)
class RecipeInputs:
    recipe: Recipe
    """Without its notes, so that editing a `why` or a test rebuilds nothing."""
    sources: Mapping[str, Component]
    packages: tuple[Package, ...]
    """The sources that come from Debian."""
    upstreams: Mapping[str, Upstream]
    """The other sources that are downloaded, by name."""
    files: Mapping[str, HashedPath]
    """Files of the project, by their path in it."""
    roots: Mapping[str, tuple[Package, ...]]
    prefix: str
    relocated: bool
    epoch: int
    served: Mapping[str, str]
    """The cards that the recipe's HSA runtime takes for others."""
    targets: tuple[str, ...]
    """Those of a build for all targets."""

    @classmethod
    def of(cls, stack: LockedStack, name: str) -> Self:
        recipe, lock, release = stack.spec.recipes[name], stack.lock, stack.spec.release
        pinned = {
            each.name: lock.upstreams.get(f"{name}/{each.name}") for each in recipe.source.upstreams
        }
        files = recipe.source.project_files
        roots = ("tools", recipe.build.root) if recipe.build else ("tools",)
        return cls(
            _without_notes(recipe),
            {_label(each): each for each in components(lock, recipe)},
            lock.dated(lock.sources(name)),
            {name: each for name, each in pinned.items() if each},
            {file: HashedPath(stack.project.path(file), lock.files[file]) for file in files},
            {root: lock.packages_of(root) for root in roots},
            release.prefix,
            not (release.extends or name in stack.spec.distributed),
            lock.epoch,
            stack.spec.served if recipe.has_hsa_runtime else {},
            stack.spec.built_for(name),
        )

    def sandbox(self, sandboxes: Sandboxes, root: str) -> Sandbox:
        return sandboxes.tools(self.roots[root]).setting({"SOURCE_DATE_EPOCH": str(self.epoch)})


@dataclass(frozen=True)
class BuildTarget:
    name: str
    variants: tuple[str, ...]

    @classmethod
    def of(cls, target: Target) -> Self:
        return cls(target.name, target.variants())


@dataclass(frozen=True)
class BuildConditions:
    """What may differ between two builds that must give the same files."""

    jobs: int = 1
    delay: int = 0
    """Seconds by which the build sees a later date. That shows which files hold the date."""


def _label(component: Component) -> str:
    """A binary package may have the name of a tarball of the same recipe."""
    return f"package {component.name}" if component.kind == "deb" else component.name


def _without_notes(recipe: Recipe) -> Recipe:
    notes: dict[str, Any] = {"why": "", "loses": None, "shown_by": ()}
    repairs = (repair.model_copy(update=notes) for repair in recipe.repairs)
    unused: dict[str, Any] = {"memory_gib": 2.0, "needs": {}, "dated": False}
    return recipe.model_copy(
        update={"summary": None, "limits": (), "exclusions": (), "tests": {}, "distribution": None}
        | {
            "repairs": tuple(repairs),
            "build": recipe.build and recipe.build.model_copy(update=unused),
        }
    )
