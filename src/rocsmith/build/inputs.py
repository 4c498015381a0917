"""The inputs of one recipe's build. Compiling and staging are given nothing else of a stack."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from rocsmith.engine.keys import HashedPath
from rocsmith.lock.components import Component, dependencies_of
from rocsmith.lock.model import Package
from rocsmith.lock.pinned_sources import Upstream
from rocsmith.lock.stack import LockedStack
from rocsmith.spec.recipe import Recipe
from rocsmith.spec.targets import Target
from rocsmith.spec.working_tree import WorkingTree


@dataclass(frozen=True)
class RecipeInputs:
    recipe: Recipe
    """The recipe without its tests and explanations, so that editing those rebuilds nothing."""
    sources: Mapping[str, Component]
    packages: tuple[Package, ...]
    """The sources that come from Debian."""
    upstreams: Mapping[str, Upstream]
    """The other sources that are downloaded, by name."""
    dependencies: tuple[Upstream, ...]
    """What the recipe's project would download."""
    files: Mapping[str, HashedPath]
    """Files of the project, by their path in it."""
    tree: WorkingTree | None
    roots: Mapping[str, tuple[Package, ...]]
    """The root "tools", and as "build" the one that the recipe is built in."""
    prefix: str
    relocated: bool
    epoch: int
    served: Mapping[str, str]
    """Maps each served target to the one whose code it runs, if the recipe ships ROCr."""
    one_target_at_a_time: bool
    """The release's setting, if the recipe ships ROCr."""
    targets: tuple[str, ...]
    """The targets of a recipe that has one build for several."""
    keeps_build: bool
    """Whether the sources and the build folder are kept, for the recipe's tests."""

    @classmethod
    def of(cls, stack: LockedStack, name: str, chosen: Iterable[str] = ()) -> Self:
        """`chosen` names the targets that code is compiled for."""
        recipe, lock, release = stack.spec.recipes[name], stack.lock, stack.spec.release
        pinned = {
            upstream.name: lock.upstreams.get(f"{name}/{upstream.name}")
            for upstream in recipe.source.upstreams
        }
        files = recipe.source.project_files
        roots = {"tools": "tools"} | (
            {"build": stack.spec.build_root(name)} if recipe.build else {}
        )
        return cls(
            recipe=_without_notes(recipe),
            sources={_label(source): source for source in stack.components(name)},
            packages=lock.dated(lock.sources(name)),
            upstreams={folder: upstream for folder, upstream in pinned.items() if upstream},
            dependencies=tuple(dependencies_of(lock, name).values()),
            files={file: HashedPath(stack.project.path(file), lock.files[file]) for file in files},
            tree=stack.spec.trees.get(name),
            roots={role: lock.packages_of(root) for role, root in roots.items()},
            prefix=release.prefix,
            relocated=not (release.extends or name in stack.spec.distributed),
            epoch=lock.epoch,
            served=stack.spec.served if recipe.has_hsa_runtime else {},
            one_target_at_a_time=release.one_target_at_a_time and recipe.has_hsa_runtime,
            targets=stack.spec.built_for(name, chosen),
            keeps_build=recipe.keeps_build,
        )


@dataclass(frozen=True)
class BuildTarget:
    name: str
    variants: tuple[str, ...]

    @classmethod
    def of(cls, target: Target) -> Self:
        return cls(target.name, target.variants())


def _label(component: Component) -> str:
    """Return a unique name. A binary package and a tarball of one recipe may share theirs."""
    kinds = {"deb": "package ", "tree": "working tree of "}
    return kinds.get(component.kind, "") + component.unique_name


def _without_notes(recipe: Recipe) -> Recipe:
    """Reset the keys of a recipe that cannot change the files of its build."""
    notes: dict[str, Any] = {"why": "", "loses": None, "shown_by": ()}
    repairs = (repair.model_copy(update=notes) for repair in recipe.repairs)
    unused: dict[str, Any] = {"memory_gib": 2.0, "needs": {}, "dated": False}
    return recipe.model_copy(
        update={"summary": None, "limits": (), "exclusions": (), "tests": {}, "distribution": None}
        | {"homepage": None, "maintainer": None, "revision": 1, "depends": ()}
        | {
            "repairs": tuple(repairs),
            "build": recipe.build and recipe.build.model_copy(update=unused),
        }
    )
