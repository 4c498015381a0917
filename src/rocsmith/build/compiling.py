"""The first half of a build: running a recipe's CMake or script, and keeping what it installs.

Compiling can take hours, so rocsmith's code is not in its key. `FORMAT` stands for that code.
"""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from rocsmith.build.inputs import BuildTarget, RecipeInputs
from rocsmith.build.requirements import Requirement
from rocsmith.build.sources import SourceTree
from rocsmith.engine.keys import fingerprint
from rocsmith.errors import UsageError
from rocsmith.hashing import digest
from rocsmith.lock.model import Package
from rocsmith.spec import script
from rocsmith.spec.fields import LIBRARIES
from rocsmith.subjects.sandboxes import Sandboxes

FORMAT = 2
"""Raise this when a build with the same `Compilation` could install other files than before.

That is so when the sandbox or the source folder changes. tests/build/test_format.py guards it.
"""


@dataclass(frozen=True)
class Compilation:
    """What a recipe's script is given, apart from its target and the files that it requires."""

    recipe: str
    sources: SourceTree
    script: str
    root: tuple[Package, ...]
    variables: Mapping[str, str]
    sandboxes: Sandboxes
    keeps_build: bool

    @classmethod
    def of(cls, inputs: RecipeInputs, sandboxes: Sandboxes) -> Self:
        recipe, sources = inputs.recipe, SourceTree.of(inputs)
        if recipe.build is None:
            raise UsageError(f"The recipe {recipe.name} has no build, so it has no sandbox.")
        variables = {"PREFIX": inputs.prefix, "LIBDIR": LIBRARIES}
        if recipe.build.has_target_list:
            variables["GFX_TARGETS"] = " ".join(inputs.targets)
        return cls(
            recipe=recipe.name,
            sources=sources,
            script=script.commands(recipe),
            root=inputs.roots["build"],
            variables=variables,
            sandboxes=sources.tools(sandboxes),
            keeps_build=inputs.keeps_build,
        )

    def key(self, target: BuildTarget | None, required: Sequence[Requirement]) -> str:
        """Return the cache key of the installed files."""
        return f"{self.key_prefix(target)}-{digest(fingerprint(required))}"

    def key_prefix(self, target: BuildTarget | None) -> str:
        """Return the start of the key, which is known before the requirements are staged."""
        return digest(FORMAT, self._digest, fingerprint(target))

    @functools.cached_property
    def _digest(self) -> str:
        return digest(fingerprint(self))


def prefix_of(key: str) -> str:
    """Return the part of a compiled result's key that `Compilation.key_prefix` gave."""
    return key.partition("-")[0]
