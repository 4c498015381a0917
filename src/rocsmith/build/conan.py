"""Building what Conan's cache lacks, side by side where packages do not need each other."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rocsmith import progress
from rocsmith.build import reasons
from rocsmith.build.graph import Graph, Node, exported
from rocsmith.build.inputs import Inputs
from rocsmith.build.stage import stage
from rocsmith.cache import digest
from rocsmith.errors import BuildError
from rocsmith.formats.tree import make_folders


@dataclass(frozen=True)
class Planned:
    """A Conan package."""

    recipe: str
    target: str | None
    reference: str
    """With the recipe's revision and the package id."""
    cached: bool
    why: tuple[str, ...]
    """What has changed, if it is not cached."""


@dataclass(frozen=True)
class Built(Planned):
    folder: Path
    """It has one folder for each part."""


def plan(inputs: Inputs, targets: Sequence[str]) -> tuple[Planned, ...]:
    """What `build` would do. Nothing is downloaded."""
    with exported(inputs) as graph:
        return tuple(_planned(inputs, graph, node) for node in graph.nodes(targets))


def build(
    inputs: Inputs, targets: Sequence[str], *, shared_only: bool = False
) -> tuple[Built, ...]:
    """Build what the cache lacks of the recipes, for some targets."""
    with exported(inputs) as graph:
        nodes = [node for node in graph.nodes(targets) if not (shared_only and node.target)]
        planned = {node: _planned(inputs, graph, node) for node in nodes}
        waiting = {node.reference: node for node in nodes if not node.cached}
        while waiting:
            ready = [node for node in waiting.values() if not waiting.keys() & set(node.requires)]
            for node in _build_together(inputs, graph, ready):
                planned[node] = replace(planned[node], cached=True, why=())
            waiting = {reference: node for reference, node in waiting.items() if node not in ready}
        for node in nodes:
            reasons.remember(inputs, node.recipe, node.target, graph.inputs_of(node))
        built = tuple(Built(**vars(planned[n]), folder=graph.folder(n.reference)) for n in nodes)
    inputs.machine.map(lambda each: inputs.machine.shelve(*_on_shelves(each), each.folder), built)
    return built


def _planned(inputs: Inputs, graph: Graph, node: Node) -> Planned:
    where = (node.recipe, node.target)
    why = () if node.cached else reasons.explain(inputs, *where, graph.inputs_of(node))
    return Planned(*where, node.reference, node.cached, why)


def _on_shelves(package: Node | Planned) -> tuple[str, str]:
    return "target-builds" if package.target else "builds", digest(package.reference)


def _build_together(inputs: Inputs, graph: Graph, nodes: Sequence[Node]) -> list[Node]:
    """Gives those that were on a shelf. If one fails, those that have succeeded are kept."""
    machine, spec = inputs.machine, inputs.spec
    required = {node: [graph.folder(each) for each in node.requires] for node in nodes}
    done: dict[Node, bool] = {}

    def take(node: Node) -> None:
        make_folders(folder := graph.staging_folder(node))
        if machine.unshelve(*_on_shelves(node), folder):
            done[node] = True

    def make(node: Node) -> None:
        with progress.step(f"Build {node.recipe}{f' for {node.target}' if node.target else ''}"):
            build_id = digest(graph.data[node.name], inputs.root_digest(node.recipe))
            where = (node.target, required[node], build_id, graph.staging_folder(node))
            stage(each_one, spec.recipes[node.recipe], *where)
        done[node] = False

    machine.map(take, nodes)
    # Those that compile start first, and share the jobs that the cores and the memory allow.
    missing = sorted((n for n in nodes if n not in done), key=lambda n: not _memory(inputs, n))
    needs = [gib for node in missing if (gib := _memory(inputs, node))]
    jobs = machine.jobs_within_memory(max(needs)) if needs else machine.jobs
    each_one = replace(inputs, build_jobs=max(1, jobs // max(1, len(needs))))
    failure = None
    try:
        # All at once, which keeps the connections and the cores busy.
        machine.unpacked(inputs.lock, inputs.packages([node.recipe for node in missing]))
        machine.map(make, missing, jobs=jobs)
    except BuildError as error:
        failure = error
    for node in filter(done.__contains__, nodes):
        graph.commit(node)
    if failure:
        raise failure
    return [node for node, shelved in done.items() if shelved]


def _memory(inputs: Inputs, node: Node) -> float:
    """The GiB that one job of its build takes. It is 0 for a package that only picks files."""
    recipe = inputs.spec.recipes[node.recipe]
    return recipe.build.memory_gib if recipe.build and recipe.per_target == bool(node.target) else 0
