"""A stack together with its project and its lock: all that a release is made from."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from rocsmith.errors import UsageError
from rocsmith.lock import drift
from rocsmith.lock.model import Lock
from rocsmith.spec.project import Project, StackSpec
from rocsmith.spec.targets import Target, target_names


@dataclass(frozen=True)
class LockedStack:
    project: Project
    spec: StackSpec
    lock: Lock

    @classmethod
    def of(cls, project: Project, name: str) -> Self:
        """Load a stack. Raises UsageError if its lock is out of date."""
        spec = project.stack(name)
        return cls(project, spec, drift.current(project, spec))

    @property
    def name(self) -> str:
        return self.spec.stack.name

    @functools.cached_property
    def lock_sha256(self) -> str:
        return self.lock.sha256

    def only(self, recipes: Sequence[str]) -> Self:
        """Keep some recipes and those they require, or all recipes if none is named."""
        return replace(self, spec=self.spec.only(recipes)) if recipes else self

    def targets(self, text: str | None, *, to_release: bool = True) -> tuple[Target, ...]:
        """Parse a list of targets, and refuse one that the stack cannot serve.

        Recipes that compile all of their device code can be built for any target, if not released.
        """
        recipes = self.spec.recipes.values()
        free = not to_release and all(each.per_target for each in recipes if "target" in each.files)
        release, table = self.spec.release, self.project.targets
        if text is None or text.strip().lower() == "all":
            text = " ".join(release.supported_targets if text else release.default_targets)
        targets = table.parse(text)
        for target in targets:
            if target.name not in release.supported_targets and not free:
                nearest = table.nearest(target, release.supported_targets)
                raise UsageError(
                    f"{self.name} does not support {target.name}: {release.unsupported_because}",
                    fix=f"The nearest target that works is {nearest}.",
                )
        return targets

    def exclusions(self, targets: Sequence[Target]) -> list[tuple[str, str, str]]:
        """Return (recipe, target, reason) for each recipe that is not built for a target."""
        pairs = ((recipe, name) for name in target_names(targets) for recipe in self.spec.recipes)
        return [(*pair, why) for pair in pairs if (why := self.spec.exclusion(*pair))]
