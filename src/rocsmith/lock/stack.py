"""A stack together with its project and its lock: all that a release is made from."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from rocsmith.errors import UsageError
from rocsmith.lock import drift
from rocsmith.lock.components import Component, components
from rocsmith.lock.model import Lock
from rocsmith.spec.project import Project
from rocsmith.spec.stack_spec import StackSpec
from rocsmith.spec.targets import OVERRIDE, Card, Target, TargetChoice, override_for, target_names


@dataclass(frozen=True)
class LockedStack:
    project: Project
    spec: StackSpec
    lock: Lock

    @classmethod
    def of(cls, project: Project, name: str) -> Self:
        """Load a stack. Raises UsageError if its lock is out of date."""
        spec = project.stack(name)
        if spec.stack.release and not spec.recipes:
            fix = 'Name some in "release.recipes" or "release.apps", or base a stack on it.'
            raise UsageError(f"The stack {name} has no recipe.", fix=fix)
        return cls(project, spec, drift.current(project, spec))

    @property
    def name(self) -> str:
        return self.spec.stack.name

    @functools.cached_property
    def lock_sha256(self) -> str:
        return self.lock.sha256

    def components(self, name: str) -> list[Component]:
        """Return the inputs of a recipe: those that the lock pins, and its working tree."""
        recipe = self.spec.recipes[name]
        found = components(self.lock, recipe)
        if tree := self.spec.trees.get(name):
            found.append(Component(name, "tree", name, recipe.version, tree.sha256, location="."))
        return found

    def only(self, recipes: Sequence[str]) -> Self:
        """Keep some recipes and those they require, or all recipes if none is named."""
        return replace(self, spec=self.spec.only(recipes)) if recipes else self

    def targets(self, choice: TargetChoice, *, to_release: bool = True) -> tuple[Target, ...]:
        """Return the chosen targets, and refuse one that the stack cannot serve.

        Recipes that compile all of their device code can be built for any target, if not released.
        """
        recipes = self.spec.recipes.values()
        free = not to_release and all(
            recipe.per_target for recipe in recipes if "target" in recipe.files
        )
        listed = self.spec.targets if choice.is_all else self.spec.release.default_targets
        targets = choice.named or self.project.targets.parse(" ".join(listed))
        for target in targets:
            if target.name not in self.spec.targets and not free:
                raise self._refusal(target)
        return targets

    def code_targets(self, targets: Sequence[Target]) -> list[Target]:
        """Return the targets to compile for. Each also lists the cards of the targets it serves."""
        table, served = self.project.targets, self.spec.served

        def with_served_cards(target: Target) -> Target:
            others = (table.processors[name] for name in served if served[name] == target.name)
            borrowed = (_anonymous(card) for processor in others for card in processor.cards)
            cards = (*target.processor.cards, *borrowed)
            return replace(target, processor=target.processor.model_copy(update={"cards": cards}))

        def coded(target: Target) -> Target:
            if target.card and target.name in served:
                target = replace(target, card=_anonymous(target.card))
            return with_served_cards(table.as_reported(target, {}, served))

        return list(map(coded, targets))

    def _refusal(self, target: Target) -> UsageError:
        release, processor = self.spec.release, target.processor
        why = " ".join(filter(None, (release.unsupported_because, processor.runs_no_other_code)))
        nearest = self.project.targets.nearest(target, self.spec.targets)
        if (other := processor.runs_code_of) and other in self.spec.targets:
            fix = f"It runs {other}'s code. Release for {other}, and set {OVERRIDE}="
            fix += f"{override_for(other)} where the card is."
        else:
            fix = (
                f"Its owner needs libraries that are built for {target.name}, such as AMD's own: "
                f"`rocsmith audit SUBJECT --gfx {target.name}` checks a build. Setting {OVERRIDE} "
                f"is not sound. The nearest target that works is {nearest}."
            )
        return UsageError(f"{self.name} does not support {target.name}: {why}", fix=fix)

    def exclusions(self, targets: Sequence[Target]) -> list[tuple[str, str, str]]:
        """Return (recipe, target, reason) for each recipe that is not built for a target."""
        pairs = ((recipe, name) for name in target_names(targets) for recipe in self.spec.recipes)
        return [(*pair, why) for pair in pairs if (why := self.spec.exclusion(*pair))]


def _anonymous(card: Card) -> Card:
    """Drop a served card's PCI id, by which the runtime would know its real processor."""
    return card.model_copy(update={"pci_id": None})
