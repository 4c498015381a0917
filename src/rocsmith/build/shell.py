"""Entering the sandbox of a recipe's build."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from rocsmith.build.directory import BuildDirectory, last_failure
from rocsmith.build.inputs import BuildTarget, RecipeInputs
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
    name, recipe, target, folder = last_failure(cache)
    builder = Builder(cache, sandboxes, LockedStack.of(project, name).only([recipe]))
    with _directory(builder, recipe, target, folder) as directory:
        return directory.enter(command)


def enter_new(builder: Builder, recipe: str, choice: TargetChoice, command: Sequence[str]) -> int:
    """The recipes that this one requires are built first."""
    stack = builder.stack.only([recipe])
    own, targets = stack.spec.recipes[recipe], one_of_each(stack.targets(choice, to_release=False))
    if not choice.is_default and len(targets) > 1:
        raise UsageError("A sandbox is for one target.")
    if own.build is None:
        raise UsageError(f"The recipe {recipe} has no build, so it has no sandbox.")
    target = targets[0].name if own.per_target else None
    built = (
        replace(builder, stack=stack.only(own.requires)).build(targets[:1]) if own.requires else ()
    )
    with (
        builder.cache.scratch() as folder,
        _directory(builder, recipe, target, folder) as directory,
    ):
        directory.prepare([each.folder for each in built if each.target in {None, target}])
        return directory.enter(command)


@contextmanager
def _directory(
    builder: Builder, recipe: str, target: str | None, folder: Path
) -> Iterator[BuildDirectory]:
    stack = builder.stack
    inputs = RecipeInputs.of(stack, recipe)
    own = BuildTarget.of(stack.project.targets.named(target)) if target else None
    with builder.conditions(stack.spec.recipes[recipe].build) as conditions:
        yield BuildDirectory(
            builder.cache, builder.sandboxes, stack.name, inputs, own, conditions, folder
        )
