"""Telling from the local cache which builds would be staged or compiled, and why."""

from collections.abc import Collection, Mapping, Sequence

from rocsmith.build import reasons
from rocsmith.build.compiling import prefix_of
from rocsmith.build.plan import BuildNode
from rocsmith.build.requirements import Requirement
from rocsmith.engine.cache import ResultCache
from rocsmith.results.sections import Compiles, PlannedBuild


def forecast(cache: ResultCache, stack: str, nodes: Sequence[BuildNode]) -> list[PlannedBuild]:
    """Say what building each node would do. Nothing is downloaded or built."""
    keys = cache.keys("compiled")
    compiled = {*keys, *map(prefix_of, keys)}
    staged: dict[BuildNode, Requirement] = {}
    planned = []
    for node in nodes:
        unstaged = [other for other in node.requires if other not in staged]
        required = None if unstaged else [staged[other] for other in node.requires]
        if required is not None and (folder := cache.find(node.kind, node.stage_key(required))):
            staged[node] = Requirement.at(folder)
        cached = node in staged
        planned.append(
            PlannedBuild(
                recipe=node.recipe,
                target=node.target_name,
                reference=node.reference,
                cached=cached,
                why=() if cached else reasons.explain(cache, stack, node, unstaged),
                compiles="no" if cached else _compiles(node, staged, compiled),
            )
        )
    return planned


def _compiles(
    node: BuildNode, staged: Mapping[BuildNode, Requirement], compiled: Collection[str]
) -> Compiles:
    """`compiled` has the keys of all compiled results, and the prefixes of those keys."""
    if not node.compilation:
        return "no"
    if all(other in staged for other in node.compiled_against):
        required = [staged[other] for other in node.compiled_against]
        return "no" if node.compilation.key(node.target, required) in compiled else "yes"
    # The rest of the key depends on files that are not staged yet.
    return "maybe" if node.compilation.key_prefix(node.target) in compiled else "yes"
