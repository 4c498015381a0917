"""Staging one recipe: gather its sources, run its build, and pick the files that ship."""

import fnmatch
import json
import posixpath
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import get_args

from rocsmith.build import licences, repairs, sources
from rocsmith.build.directory import BuildDirectory
from rocsmith.build.hip_check import add_hip_check, load_hip_check
from rocsmith.build.relocate import attach_defaults, relocate
from rocsmith.build.wrappers import wrap_libraries
from rocsmith.errors import BuildError
from rocsmith.formats.tree import Tree, below, is_folder, is_regular, lay, make_folders, share, walk
from rocsmith.spec.recipe import Part, Recipe, Selection

_OWNERS = "owners.json"


def stage(
    folder: Path, directory: BuildDirectory, requirements: Sequence[Path], build_id: str
) -> None:
    """Fill a folder with a recipe's shared parts, or with a target's.

    What a build per target installs for the shared parts, such as headers, is staged with each.
    """
    cache, inputs, target = directory.cache, directory.inputs, directory.target_name
    recipe, tools = inputs.recipe, inputs.sandbox(directory.sandboxes, "tools")
    directory.prepare(requirements)
    if recipe.build and recipe.per_target == bool(target):
        directory.run()
        lay(directory.installed, directory.found)
    picked = _pick(directory, folder)
    with_required = tools.bind(directory.required, "/required")
    repairs.apply(cache, with_required, recipe, target, folder)
    unpacked = sources.unpacked(cache, directory.sandboxes.roots, inputs)
    if not target:
        wrap_libraries(cache, with_required, recipe, directory.found, folder / "common")
        licences.add(recipe, unpacked, directory.found, folder / "common")
    debs = {each.name: Tree(files) for each, files in unpacked.items() if each.kind == "deb"}
    owners = {
        str(place): name
        for place, path in picked.items()
        for name, deb in debs.items()
        if deb.entry(str(path)).is_file() and not (directory.installed / path).exists()
    }
    (folder / _OWNERS).write_text(json.dumps(owners, sort_keys=True))
    if inputs.relocated:
        add_hip_check(cache, tools, inputs.prefix, folder / "common")
        available = [folder / "common", directory.required]
        for part in ("common", "development", "target"):
            load_hip_check(tools, inputs.prefix, folder / part, available)
            relocate(tools, folder / part, target if part == "target" else None)
    if not target:
        attach_defaults(cache, tools, recipe, inputs.served, build_id, folder / "common")


def owners(folder: Path) -> dict[str, str]:
    """Map each staged file that came from a binary package to that package's name."""
    found: dict[str, str] = json.loads((folder / _OWNERS).read_text())
    return found


def _pick(directory: BuildDirectory, folder: Path) -> dict[Path, Path]:
    """Put each file into one part. Return a map from staged paths to paths in the sources."""
    recipe, target = directory.inputs.recipe, directory.target_name
    parts: list[Part] = ["target"] if target else []
    if recipe.per_target or not target:
        parts += ["common", "development"]
    if recipe.per_target == bool(target):
        parts = ["test", *parts, "build"]
    picked: dict[Path, Path] = {}
    taken = set(below(directory.required)) if target else set()
    for part in get_args(Part):
        make_folders(folder / part)
    for part in parts:
        for selection in _selections(recipe, part):
            files = list(_matches(selection, directory.found, target or ""))
            # Until a build per target has run, there is no telling what it will install.
            if not files and not selection.optional and (target or not recipe.per_target):
                pattern = selection.match.replace("{gfx}", target or "{gfx}")
                raise BuildError(
                    f'The recipe {recipe.name} ships "{pattern}", which matches no file.'
                    f"{_nearest(pattern, directory.found)}{_installed(directory)}",
                    fix='Correct the pattern, or give it "optional: true".',
                )
            for source, path in files:
                inside = path.relative_to("usr") if path.parts[0] == "usr" else path
                place = Path(selection.under, path) if selection.under else inside
                if str(place) not in taken and place not in picked:
                    picked[place] = path
                    make_folders(into := Tree(folder / part).host(str(place.parent)))
                    share(source, into / place.name)
    return picked


def _selections(recipe: Recipe, part: Part) -> list[Selection]:
    repaired = [each for repair in recipe.repairs for each in repair.files if part == "common"]
    return [*recipe.files.get(part, ()), *repaired]


def _nearest(pattern: str, found: Path) -> str:
    """The names are compared first, as a source tree can have a hundred thousand paths."""
    by_name: dict[str, list[str]] = {}
    for path in below(found):
        by_name.setdefault(posixpath.basename(path), []).append(path)
    wanted = posixpath.basename(pattern.rstrip("/"))
    names = {*fnmatch.filter(by_name, wanted)[:50], *get_close_matches(wanted, by_name, 20, 0.5)}
    close = get_close_matches(pattern, sorted(p for name in names for p in by_name[name]), 3, 0.3)
    return f" The nearest paths are {', '.join(close)}." if close else ""


def _installed(directory: BuildDirectory) -> str:
    files = filter(is_regular, walk(directory.installed))
    folders = list(
        dict.fromkeys(str(file.parent.relative_to(directory.installed)) for file in files)
    )
    return f" The build installed into {', '.join(folders[:12])}." if folders else ""


def _matches(selection: Selection, found: Path, gfx: str) -> Iterator[tuple[Path, Path]]:
    tree = Tree(found)
    excluded = [pattern.replace("{gfx}", gfx) for pattern in selection.exclude]
    for match in map(Path, tree.glob(selection.match.replace("{gfx}", gfx), dangling=True)):
        top = tree.host(str(match.parent)) / match.name
        files: Iterable[Path] = walk(top) if is_folder(top) else [top]
        for file in files:
            path = match.relative_to("/") / file.relative_to(top)
            if not is_folder(file) and not any(fnmatch.fnmatch(str(path), p) for p in excluded):
                yield file, path
