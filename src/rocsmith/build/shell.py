"""Entering the sandbox of a recipe's build."""

from collections.abc import Sequence
from dataclasses import replace

from rocsmith.build import failures
from rocsmith.build.compiling import Compilation
from rocsmith.build.directory import BuildDirectory
from rocsmith.build.inputs import BuildTarget, RecipeInputs
from rocsmith.build.requirements import Requirement
from rocsmith.build.tasks import Builder
from rocsmith.engine.cache import ResultCache
from rocsmith.errors import UsageError
from rocsmith.lock.stack import LockedStack
from rocsmith.spec.project import Project
from rocsmith.spec.targets import TargetChoice, one_of_each
from rocsmith.subjects.sandboxes import Sandboxes


def enter_failed(
    cache: ResultCache, sandboxes: Sandboxes, project: Project, command: Sequence[str]
) -> int:
    """Run a command or a shell in the last build that failed, as it was left."""
    failed = failures.last(cache)
    stack = LockedStack.of(project, failed.stack).only([failed.recipe])
    directory = BuildDirectory(
        folder=failed.folder,
        compilation=Compilation.of(
            RecipeInputs.of(stack, failed.recipe, failed.targets), sandboxes
        ),
        target=BuildTarget.of(project.targets.named(failed.target)) if failed.target else None,
    )
    with Builder(cache, sandboxes, stack).conditions(failed.recipe) as conditions:
        return directory.enter(conditions, command)


def enter_new(builder: Builder, name: str, choice: TargetChoice, command: Sequence[str]) -> int:
    """Build what a recipe requires, and run a command or a shell in a new sandbox for it."""
    stack = builder.stack.only([name])
    recipe, targets = stack.spec.recipes[name], one_of_each(stack.targets(choice, to_release=False))
    if not choice.is_default and len(targets) > 1:
        raise UsageError("A sandbox is for one target.")
    compilation = Compilation.of(RecipeInputs.of(stack, name, [targets[0].name]), builder.sandboxes)
    target = BuildTarget.of(targets[0]) if recipe.per_target else None
    required = []
    if recipe.requires:
        built = replace(builder, stack=stack.only(recipe.requires)).build(targets[:1])
        required = [Requirement.at(build.folder) for build in built if target or not build.target]
    with builder.cache.scratch() as folder, builder.conditions(name) as conditions:
        directory = BuildDirectory(folder, compilation, target)
        directory.prepare(builder.cache, required)
        return directory.enter(conditions, command)
