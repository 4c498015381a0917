"""The second half of a build: picking the files that ship, repairing them and relocating them."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from rocsmith.build import licences, repairs, requirements, sources
from rocsmith.build.defaults import attach_defaults
from rocsmith.build.hip_check import add_hip_check, load_hip_check
from rocsmith.build.inputs import RecipeInputs
from rocsmith.build.picking import pick
from rocsmith.build.relocate import outside_libraries, relocate
from rocsmith.build.requirements import Requirement
from rocsmith.build.sources import SourceTree
from rocsmith.build.wrappers import wrap_libraries
from rocsmith.engine.cache import ResultCache
from rocsmith.formats.tree import Tree, below, lay
from rocsmith.hashing import digest
from rocsmith.lock.components import Component
from rocsmith.results.sections import KEPT
from rocsmith.spec.build_systems.python import WHEEL
from rocsmith.subjects.sandboxes import Sandboxes

_OWNERS = "owners.json"


def stage(
    folder: Path,
    *,
    cache: ResultCache,
    sandboxes: Sandboxes,
    inputs: RecipeInputs,
    target: str | None,
    installed: Path | None,
    required: Sequence[Requirement],
) -> None:
    """Fill a folder with a recipe's shared parts, or with a target's.

    `installed` is what the recipe's script has installed. If the script runs for each target, what
    it installs for the shared parts, such as headers, is staged with each target.
    """
    recipe, common = inputs.recipe, folder / "common"
    tools = sandboxes.tools(inputs.roots["tools"]).setting({"SOURCE_DATE_EPOCH": str(inputs.epoch)})
    with cache.scratch() as scratch:
        found, prefix = scratch / "found", scratch / "required"
        sources.for_reading(found, cache, sandboxes, SourceTree.of(inputs))
        if installed:
            lay(installed, found)
            for name in (KEPT, WHEEL):
                if (found / name).is_dir():
                    (found / name).rename(folder / name)
        requirements.lay_out(required, prefix)
        taken = set(below(prefix)) if target else set()
        picked = pick(
            folder, recipe=recipe, target=target, found=found, installed=installed, taken=taken
        )
        unpacked = sources.unpacked(cache, sandboxes.roots, inputs)
        _record_owners(folder, picked, unpacked, installed)

        with_required = tools.bind(prefix, "/required")
        repairs.apply(cache, with_required, recipe, target, folder)
        if not target:
            wrap_libraries(cache, with_required, recipe, sources=found, common=common)
            licences.add(recipe, inputs.sources.values(), found=found, folder=folder)
        if inputs.relocated:
            add_hip_check(cache, tools, inputs.prefix, common)
            outside = outside_libraries(sandboxes.roots, inputs.roots.get("build", ()), prefix)
            for part in ("common", "development", "target"):
                load_hip_check(tools, inputs.prefix, folder / part, available=[common, prefix])
                own_target = target if part == "target" else None
                relocate(tools, folder / part, own_target, own=common, outside=outside)
    if recipe.defaults and not target:
        content = digest(requirements.content_of(folder), [other.content for other in required])
        attach_defaults(cache, tools, inputs, content=content, common=common)
    requirements.record_content(folder)


def owners(folder: Path) -> dict[str, str]:
    """Map each staged file that came from a binary package to that package's name."""
    found: dict[str, str] = json.loads((folder / _OWNERS).read_text())
    return found


def _record_owners(
    folder: Path,
    picked: Mapping[Path, Path],
    unpacked: Mapping[Component, Path],
    installed: Path | None,
) -> None:
    debs = {source.name: Tree(files) for source, files in unpacked.items() if source.kind == "deb"}
    found = {
        str(place): name
        for place, path in picked.items()
        for name, deb in debs.items()
        if deb.entry(str(path)).is_file() and not (installed and (installed / path).exists())
    }
    (folder / _OWNERS).write_text(json.dumps(found, sort_keys=True))
