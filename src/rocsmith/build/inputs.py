"""What a stack is built from, and which of it gives a recipe's build its identity."""

from dataclasses import dataclass
from typing import Any

from rocsmith.cache import code_digest, digest
from rocsmith.lock import model
from rocsmith.lock.model import Lock, Package
from rocsmith.roots.machine import Machine
from rocsmith.roots.sandbox import Sandbox
from rocsmith.spec.project import Project, StackSpec

_NOT_BUILT: Any = {"limits": True, "repairs": {"__all__": {"why", "loses"}}}


@dataclass(frozen=True)
class Inputs:
    machine: Machine
    project: Project
    spec: StackSpec
    lock: Lock

    @classmethod
    def of(cls, machine: Machine, project: Project, stack: str) -> "Inputs":
        spec = project.stack(stack)
        return cls(machine, project, spec, model.current(project, spec))

    def sandbox(self, root: str) -> Sandbox:
        sandbox = self.machine.sandbox(self.machine.root(self.lock, root))
        return sandbox.setting({"SOURCE_DATE_EPOCH": str(self.lock.epoch)})

    def roots(self, recipe: str) -> tuple[str, ...]:
        build = self.spec.recipes[recipe].build
        return ("tools", build.root) if build else ("tools",)

    def root_digest(self, recipe: str) -> str:
        return digest([self.lock.root_digest(root) for root in self.roots(recipe)])

    def packages(self) -> list[Package]:
        """The Debian packages that building every recipe takes."""
        roots = sorted({root for name in self.spec.recipes for root in self.roots(name)})
        sources = [package for name in self.spec.recipes for package in self.lock.sources(name)]
        return [*sources, *(package for root in roots for package in self.lock.root(root))]

    def identity(self, name: str) -> dict[str, Any]:
        """Canonical data, so that a comment, the order of keys or a `why` rebuilds nothing."""
        recipe = self.spec.recipes[name]
        return {
            "recipe": recipe.model_dump(mode="json", exclude=_NOT_BUILT),
            "sources": [package.sha256 for package in self.lock.sources(name)],
            "files": [self.lock.files[file] for file in recipe.source.files],
            "prefix": self.spec.release.prefix,
            "relocated": not self.spec.release.extends,
            "epoch": self.lock.epoch,
            "builder": code_digest("build", "formats/models.py"),
        }
