"""The builds of a stack, in order: one for each recipe's shared files, and one for each target's.

Nothing here downloads or builds.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rocsmith.build import compiling
from rocsmith.build.compiling import Compilation
from rocsmith.build.inputs import BuildTarget, RecipeInputs
from rocsmith.build.requirements import Requirement
from rocsmith.build.sources import SourceTree
from rocsmith.build.stage import stage
from rocsmith.engine.cache import ResultKind
from rocsmith.engine.code import code_digest
from rocsmith.engine.keys import fingerprint
from rocsmith.hashing import digest
from rocsmith.lock.stack import LockedStack
from rocsmith.spec.targets import Target
from rocsmith.subjects.sandboxes import Sandboxes


@dataclass(frozen=True, eq=False)
class BuildNode:
    """One build, of a recipe's shared parts or of one target's."""

    inputs: RecipeInputs
    target: BuildTarget | None
    reference: str
    """NAME/VERSION#DIGEST, of the inputs and those of the requirements. It leaves out rocsmith."""
    requires: tuple["BuildNode", ...]
    """The builds that it requires, directly or not. A target's build requires the shared one."""
    compilation: Compilation | None
    """None for a build that only picks files from its sources."""
    identity: Mapping[str, Any]
    """What the build depends on, as JSON. It explains why a build is not cached."""

    @property
    def recipe(self) -> str:
        return self.inputs.recipe.name

    @property
    def target_name(self) -> str | None:
        return self.target.name if self.target else None

    @property
    def title(self) -> str:
        return f"{self.recipe} for {self.target.name}" if self.target else self.recipe

    @property
    def kind(self) -> ResultKind:
        return "target-builds" if self.target else "builds"

    @property
    def compiled_against(self) -> tuple["BuildNode", ...]:
        """The builds of other recipes. Without its own, editing its `files` compiles nothing."""
        return tuple(node for node in self.requires if node.recipe != self.recipe)

    def stage_key(self, required: Sequence[Requirement]) -> str:
        """Return the cache key of the staged files, given the staged files of `requires`."""
        rocsmith = [self.identity[part] for part in ("builder", "format")]
        return digest(self.reference, rocsmith, fingerprint(required))


def build_nodes(
    sandboxes: Sandboxes, stack: LockedStack, targets: Sequence[Target]
) -> list[BuildNode]:
    """Return the shared builds and then each target's. A build comes after those it requires."""
    spec = stack.spec
    shared: dict[str, BuildNode] = {}
    per_target: dict[str, Compilation] = {}
    own_digests: dict[str, str] = {}
    by_name = {target.name: BuildTarget.of(target) for target in stack.code_targets(targets)}
    for name, recipe in spec.recipes.items():
        inputs = RecipeInputs.of(stack, name, by_name)
        requires = _with_requirements([shared[other] for other in recipe.requires])
        own = _own_identity(inputs, sandboxes)
        own_digests[name] = digest(own)
        identity = own | {"requires": {node.recipe: own_digests[node.recipe] for node in requires}}
        compilation = Compilation.of(inputs, sandboxes) if recipe.build else None
        if compilation and recipe.per_target:
            per_target[name] = compilation
        shared[name] = BuildNode(
            inputs=inputs,
            target=None,
            reference=f"{name}/{recipe.version}#{digest(identity)}",
            requires=requires,
            compilation=None if recipe.per_target else compilation,
            identity=identity
            | {
                "target": None,
                "builder": code_digest(stage.__module__),
                "format": compiling.FORMAT,
            },
        )

    nodes = list(shared.values())
    for _, target in sorted(by_name.items()):
        built: dict[str, BuildNode] = {}
        for name, recipe in spec.recipes.items():
            if "target" in recipe.files and not spec.exclusion(name, target.name):
                built[name] = _target_node(shared[name], target, per_target.get(name), built)
        nodes += built.values()
    return nodes


def _with_requirements(direct: Sequence[BuildNode]) -> tuple[BuildNode, ...]:
    """Return builds after those they require, in an order that is the same in every stack."""
    return tuple(dict.fromkeys(node for top in direct for node in (*top.requires, top)))


def _own_identity(inputs: RecipeInputs, sandboxes: Sandboxes) -> dict[str, Any]:
    identity: dict[str, Any] = fingerprint(inputs)
    return identity | {
        "roots": digest(identity["roots"]),
        "tools": fingerprint(SourceTree.of(inputs).tools(sandboxes)),
    }


def _target_node(
    shared: BuildNode,
    target: BuildTarget,
    compilation: Compilation | None,
    earlier: Mapping[str, BuildNode],
) -> BuildNode:
    """Return a target's build. If it compiles, it also sees its requirements' target parts."""
    requires = list(shared.requires)
    if compilation:
        requires += [earlier[node.recipe] for node in shared.requires if node.recipe in earlier]
    return BuildNode(
        inputs=shared.inputs,
        target=target,
        reference=f"{shared.reference}:{digest(fingerprint(target))}",
        requires=(*requires, shared),
        compilation=compilation,
        identity={**shared.identity, "target": fingerprint(target)},
    )
