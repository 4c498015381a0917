"""What a stack is built from, and which of it gives a recipe's build its identity."""

import functools
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from rocsmith.cache import code_digest, digest
from rocsmith.lock import drift
from rocsmith.lock.components import components
from rocsmith.lock.model import Lock, Package
from rocsmith.roots.machine import Machine
from rocsmith.roots.sandbox import Sandbox
from rocsmith.spec.project import Project, StackSpec

_NOT_BUILT: Any = {
    **dict.fromkeys(("summary", "limits", "exclusions", "tests"), True),
    "repairs": {"__all__": {"why", "loses"}},
    "build": {"memory_gib", "needs", "dated"},
}
# The code that decides what a staged file holds.
_STAGING = (
    *(f"build/{name}.py" for name in ("licences", "migrate", "relocate", "repairs", "sources")),
    *("build/stage.py", "build/workshop.py", "build/defaults.c"),
    *("formats/models.py", "spec/script.py"),
)


@dataclass(frozen=True)
class Inputs:
    machine: Machine
    project: Project
    spec: StackSpec
    lock: Lock
    delay: int = 0
    """Seconds by which builds see a later date. It shows which files hold the date."""
    build_jobs: int | None = None
    """What one build may use while others run beside it."""

    @classmethod
    def of(cls, machine: Machine, project: Project, stack: str) -> "Inputs":
        spec = project.stack(stack)
        return cls(machine, project, spec, drift.current(project, spec))

    def only(self, recipes: tuple[str, ...]) -> "Inputs":
        """With just some recipes and those they require, or with all if none is named."""
        return replace(self, spec=self.spec.only(recipes)) if recipes else self

    @functools.cached_property
    def lock_sha256(self) -> str:
        key = digest(self.lock.model_dump_json(), code_digest("lock/model.py"))
        return self.machine.noted_hash(key, lambda: self.lock.sha256)

    def sandbox(self, root: str) -> Sandbox:
        sandbox = self.machine.tools(self.lock, root)
        return sandbox.setting({"SOURCE_DATE_EPOCH": str(self.lock.epoch)})

    def roots(self, recipe: str) -> tuple[str, ...]:
        build = self.spec.recipes[recipe].build
        return ("tools", build.root) if build else ("tools",)

    def root_digest(self, recipe: str) -> str:
        return digest([self.lock.root_digest(root) for root in self.roots(recipe)])

    def packages(self, recipes: Collection[str]) -> list[Package]:
        """The Debian packages that building some recipes takes."""
        roots = sorted({root for name in recipes for root in self.roots(name)})
        sources = [package for name in recipes for package in self.lock.sources(name)]
        return [*sources, *(package for root in roots for package in self.lock.root(root))]

    def identity(self, name: str) -> dict[str, Any]:
        """Canonical data, so that a comment, the order of keys or a `why` rebuilds nothing."""
        recipe = self.spec.recipes[name]
        return {
            "recipe": recipe.model_dump(mode="json", exclude=_NOT_BUILT),
            "sources": {each.name: each.sha256 for each in components(self.lock, recipe)},
            "files": {file: self.lock.files[file] for file in recipe.source.project_files},
            "prefix": self.spec.release.prefix,
            "relocated": not self.spec.release.extends,
            "epoch": self.lock.epoch,
            "builder": code_digest(*_STAGING),
        }
