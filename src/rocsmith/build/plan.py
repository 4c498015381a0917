"""A stack as Conan packages: one for each recipe's shared files, and one for each target's."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rocsmith.build import conan_graph, reasons
from rocsmith.build.inputs import BuildTarget, RecipeInputs
from rocsmith.build.stage import stage
from rocsmith.engine.cache import ResultCache, ResultKind
from rocsmith.engine.keys import fingerprint, key_of
from rocsmith.hashing import digest
from rocsmith.lock.stack import LockedStack
from rocsmith.results.sections import PlannedBuild
from rocsmith.spec.stack_spec import StackSpec
from rocsmith.spec.targets import Target
from rocsmith.subjects.sandboxes import Sandboxes

_TARGET_SUFFIX = "_gfx"  # No recipe's name has an underscore.


@dataclass(frozen=True)
class BuildNode:
    inputs: RecipeInputs
    target: BuildTarget | None
    reference: str
    requires: tuple[str, ...]
    """The references of all that the package requires, directly or not."""
    identity: Mapping[str, Any]
    """The inputs as JSON, to explain a rebuild."""

    @property
    def recipe(self) -> str:
        return self.inputs.recipe.name

    @property
    def target_name(self) -> str | None:
        return self.target.name if self.target else None

    @property
    def entry(self) -> tuple[ResultKind, str]:
        """The kind and the key of the package's folder in the cache."""
        return "target-builds" if self.target else "builds", digest(self.reference)

    def planned(self, cache: ResultCache, stack: str) -> PlannedBuild:
        where, cached = (self.recipe, self.target_name), cache.has(*self.entry)
        why = () if cached else reasons.explain(cache, stack, *where, self.identity)
        return PlannedBuild(*where, self.reference, cached, why)


def build_nodes(
    cache: ResultCache, sandboxes: Sandboxes, stack: LockedStack, targets: Sequence[Target]
) -> list[BuildNode]:
    """Return each package once, after those it requires. Nothing is downloaded or built."""
    spec, builds = stack.spec, {e.name: BuildTarget.of(e) for e in stack.code_targets(targets)}
    inputs = {name: RecipeInputs.of(stack, name) for name in spec.recipes}
    builder = key_of(stage, [sandboxes.using("patch")], cache.top)
    own = {name: fingerprint(each) | {"builder": builder} for name, each in inputs.items()}
    keys = {name: digest(each) for name, each in own.items()}
    packages = [each for name in spec.recipes for each in _packages(spec, name, keys[name])]
    wanted = {
        name: {"variants": each.variants, "packages": _tops(spec, packages, name)}
        for name, each in builds.items()
    }
    answer = cache.result("plans", conan_graph.ask, packages, wanted) / "nodes.json"
    nodes = {}
    for each in json.loads(answer.read_bytes()):
        name = each["name"].removesuffix(_TARGET_SUFFIX)
        target = builds[each["target"]] if name != each["name"] else None
        required = {other: keys[other] for other in spec.closure(spec.recipes[name].requires)}
        identity = own[name] | {"requires": required, "target": fingerprint(target)}
        nodes[each["reference"]] = BuildNode(
            inputs[name], target, each["reference"], tuple(each["requires"]), identity
        )
    order = list(spec.recipes)
    return sorted(nodes.values(), key=lambda n: (n.target_name or "", order.index(n.recipe)))


def _packages(spec: StackSpec, name: str, inputs: str) -> Iterator[dict[str, Any]]:
    """A build per target also requires the target parts of the recipes that it requires."""
    recipe = spec.recipes[name]
    # Conan's versions have two characters or more, and no tilde.
    both = {"version": f"v{recipe.version.replace('~', '-')}", "inputs": inputs}
    yield {**both, "name": name, "per_target": False, "requires": list(recipe.requires)}
    if "target" in recipe.files:
        others = spec.closure(recipe.requires) if recipe.per_target else []
        parts = [n + _TARGET_SUFFIX for n in others if "target" in spec.recipes[n].files]
        yield {
            **both,
            "name": name + _TARGET_SUFFIX,
            "per_target": True,
            "requires": [name, *parts],
        }


def _tops(spec: StackSpec, packages: Sequence[Mapping[str, Any]], target: str) -> list[str]:
    """Return the target's packages that no other package of the target requires."""
    wanted = [
        each
        for each in packages
        if not (
            each["per_target"] and spec.exclusion(each["name"].removesuffix(_TARGET_SUFFIX), target)
        )
    ]
    required = {name for each in wanted for name in each["requires"]}
    return [each["name"] for each in wanted if each["name"] not in required]
