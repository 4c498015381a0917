"""Entering the sandbox of a recipe's build."""

from collections.abc import Sequence

from rocsmith.build import conan
from rocsmith.build.inputs import Inputs
from rocsmith.build.workshop import Workshop, last_failure
from rocsmith.errors import UsageError
from rocsmith.pipeline.stack import choose_targets, names
from rocsmith.roots.machine import Machine
from rocsmith.spec.project import Project


def enter_failed(machine: Machine, project: Project, command: Sequence[str]) -> int:
    stack, recipe, target, folder = last_failure(machine)
    inputs = Inputs.of(machine, project, stack).only((recipe,))
    return Workshop(inputs, inputs.spec.recipes[recipe], target, folder).enter(command)


def enter_new(inputs: Inputs, name: str, gfx: str | None, command: Sequence[str]) -> int:
    """What the recipe requires is built first."""
    inputs = inputs.only((name,))
    recipe = inputs.spec.recipes[name]
    targets = names(choose_targets(inputs, gfx, to_release=False))
    if gfx and len(targets) > 1:
        raise UsageError("A sandbox is for one target.")
    target = targets[0] if recipe.per_target else None
    with inputs.machine.scratch() as folder:
        shop = Workshop(inputs, recipe, target, folder)
        _ = shop.build
        built = conan.build(inputs.only(recipe.requires), targets[:1]) if recipe.requires else ()
        shop.prepare([each.folder for each in built if each.target in {None, target}])
        return shop.enter(command)
