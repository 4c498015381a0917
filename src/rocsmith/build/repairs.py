"""The repairs that change staged files. Each is an error once it has nothing left to change."""

import json
import posixpath
from pathlib import Path

from rocsmith.build.binary_repairs import lower_glibc, replace_path
from rocsmith.build.tensile_repairs import omit_parts
from rocsmith.build.tensile_waits import add_waits
from rocsmith.engine.cache import ResultCache
from rocsmith.errors import BuildError
from rocsmith.formats import elf
from rocsmith.formats.tree import Tree, is_regular, make_folders, walk
from rocsmith.libraries.miopen.migrate import migrate
from rocsmith.spec.recipe import Recipe, Repair
from rocsmith.subjects.sandbox import Sandbox

_OMITTED = "omitted.json"


def apply(
    cache: ResultCache, tools: Sandbox, recipe: Recipe, target: str | None, folder: Path
) -> None:
    """Repair the target part, or else the common part, of the staged build in `folder`.

    `tools` shows the recipe's requirements as /required.
    """
    part = Tree(folder / ("target" if target else "common"))
    omitted = [
        _omit(recipe, repair, target, part) + _omit_tensile(recipe, repair, target, part)
        for repair in recipe.repairs
    ]
    (folder / _OMITTED).write_text(json.dumps(omitted))
    for repair in recipe.repairs:
        if repair.add_tensile_waits and target in repair.targets:
            with cache.scratch() as scratch:
                _add_tensile_waits(recipe, repair, tools, part, scratch)
        _edit_binaries(
            recipe, repair, tools.tree, folder, is_built=recipe.per_target == bool(target)
        )
    if target:
        return
    for repair in recipe.repairs:
        _link(recipe, repair, part)
        if repair.migrate:
            models = [part.host(path) for path in part.glob(repair.migrate.match)]
            with cache.scratch() as scratch:
                migrate(models, tools, f"/required/{repair.migrate.reader}", scratch)


def omitted(folder: Path) -> list[list[str]]:
    """Return, for each repair of a build's recipe, the files and Tensile parts that it left out."""
    names: list[list[str]] = json.loads((folder / _OMITTED).read_text())
    return names


def _outlived(recipe: Recipe, repair: Repair, sign: str) -> BuildError:
    """Return the error for a repair that has nothing to change."""
    fix = f"Correct the repair of {repair.cures}, or remove it if it has outlived its cause."
    return BuildError(f"The recipe {recipe.name} {sign}.", fix=fix)


def _omit(recipe: Recipe, repair: Repair, target: str | None, part: Tree) -> list[str]:
    """Delete a repair's files from the parts of its `targets`, or else from the common part."""
    if target not in (repair.targets or [None]):
        return []
    names = []
    for pattern in repair.omit:
        paths = [part.host(str(path.parent)) / path.name for path in map(Path, part.glob(pattern))]
        if not paths:
            raise _outlived(recipe, repair, f'omits "{pattern}", which matches no file')
        for path in paths:
            path.unlink()
            names.append(path.name)
    return names


def _omit_tensile(recipe: Recipe, repair: Repair, target: str | None, part: Tree) -> list[str]:
    """Take a repair's parts out of a target's Tensile indexes."""
    if target not in repair.targets:
        return []
    names = []
    for pattern in repair.omit_tensile:
        above, parts = posixpath.split(pattern)
        folders = filter(Path.is_dir, map(part.host, part.glob(above)))
        if not (dropped := [name for folder in folders for name in omit_parts(folder, parts)]):
            raise _outlived(recipe, repair, f'omits "{pattern}", which no Tensile index names')
        names += dropped
    return names


def _add_tensile_waits(
    recipe: Recipe, repair: Repair, tools: Sandbox, part: Tree, scratch: Path
) -> None:
    for pattern in repair.add_tensile_waits:
        counts = [add_waits(tools, part.host(path), scratch) for path in part.glob(pattern)]
        if not any(counts):
            raise _outlived(recipe, repair, f'has no kernel in "{pattern}" that lacks its wait')


def _edit_binaries(
    recipe: Recipe, repair: Repair, older: Tree, folder: Path, *, is_built: bool
) -> None:
    """Apply `lower_glibc` and `paths`.

    `is_built` says that this build has the recipe's binaries, so the repair must change one.
    """
    if not (repair.lower_glibc or repair.paths):
        return
    binaries = [path for path in walk(folder) if is_regular(path) and elf.is_host_binary(path)]
    if repair.lower_glibc:
        lowered = [lower_glibc(path, repair.lower_glibc, older) for path in binaries]
        if is_built and not any(lowered):
            raise _outlived(recipe, repair, f"has no binary with too new a {repair.lower_glibc[0]}")
    for old, new in repair.paths.items():
        replaced = [replace_path(path, old, new) for path in binaries]
        if is_built and not any(replaced):
            raise _outlived(recipe, repair, f"has no binary with the path {old}")


def _link(recipe: Recipe, repair: Repair, part: Tree) -> None:
    for path, points_to in repair.links.items():
        if part.exists(path) or part.is_link(path):
            raise _outlived(recipe, repair, f"adds the link {path}, which is there already")
        make_folders((link := part.host(path)).parent)
        link.symlink_to(points_to)
