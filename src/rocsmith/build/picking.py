"""Picking the files that ship, by the patterns in a recipe's `files`."""

import fnmatch
import posixpath
from collections.abc import Collection, Iterable, Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import get_args

from rocsmith.errors import BuildError
from rocsmith.formats.tree import Tree, below, is_folder, is_regular, make_folders, share, walk
from rocsmith.results.sections import KEPT
from rocsmith.spec.recipe import Part, Recipe, Selection


def pick(
    folder: Path,
    *,
    recipe: Recipe,
    target: str | None,
    found: Path,
    installed: Path | None,
    taken: Collection[str],
) -> dict[Path, Path]:
    """Link files of `found` into the parts in `folder`, and map their new paths to the old ones.

    `found` has the sources with `installed` laid over them. A file goes into the first part that
    matches it, and into none if its new path is in `taken`.
    """
    picked: dict[Path, Path] = {}
    for part in get_args(Part):
        make_folders(folder / part)
    for part in _parts(recipe, target):
        for selection in _selections(recipe, part):
            files = list(_matches(selection, found, target or ""))
            # The shared build of a recipe that compiles per target has only the sources.
            if not files and not selection.optional and (target or not recipe.per_target):
                if installed and not (installed / "usr").exists() and selection.match == "usr":
                    raise BuildError(
                        f"The build of the recipe {recipe.name} installs nothing.",
                        fix='Give the project install rules, or list what ships in "files".',
                    )
                pattern = selection.match.replace("{gfx}", target or "{gfx}")
                raise BuildError(
                    f'The recipe {recipe.name} ships "{pattern}", which matches no file.'
                    f"{_nearest(pattern, found)}{_installed_into(installed)}",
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


def _parts(recipe: Recipe, target: str | None) -> list[Part]:
    """Return the parts that a build fills, in the order in which they take files."""
    parts: list[Part] = ["target"] if target else []
    if recipe.per_target or not target:
        parts += ["common", "development"]
    if recipe.per_target == bool(target):
        parts = ["test", *parts, "build"]
    return parts


def _selections(recipe: Recipe, part: Part) -> list[Selection]:
    selections = list(recipe.files.get(part, ()))
    if part == "common":
        selections += [selection for repair in recipe.repairs for selection in repair.files]
    return selections


def _matches(selection: Selection, found: Path, gfx: str) -> Iterator[tuple[Path, Path]]:
    """Yield the host path of each file that is selected, and its path in `found`."""
    tree = Tree(found)
    excluded = [pattern.replace("{gfx}", gfx) for pattern in selection.exclude]
    for match in map(Path, tree.glob(selection.match.replace("{gfx}", gfx), dangling=True)):
        top = tree.host(str(match.parent)) / match.name
        files: Iterable[Path] = walk(top) if is_folder(top) else [top]
        for file in files:
            path = match.relative_to("/") / file.relative_to(top)
            is_wanted = not is_folder(file) and (selection.links or not file.is_symlink())
            if is_wanted and not any(fnmatch.fnmatch(str(path), p) for p in excluded):
                yield file, path


def _nearest(pattern: str, found: Path) -> str:
    """Return a sentence that suggests the paths closest to a pattern.

    File names are compared first, as a source tree can have a hundred thousand paths.
    """
    by_name: dict[str, list[str]] = {}
    for path in below(found):
        by_name.setdefault(posixpath.basename(path), []).append(path)
    wanted = posixpath.basename(pattern.rstrip("/"))
    names = {
        *fnmatch.filter(by_name, wanted)[:50],
        *get_close_matches(wanted, by_name, n=20, cutoff=0.5),
    }
    paths = sorted(path for name in names for path in by_name[name])
    close = get_close_matches(pattern, paths, n=3, cutoff=0.3)
    return f" The nearest paths are {', '.join(close)}." if close else ""


def _installed_into(installed: Path | None) -> str:
    """Return a sentence that names the folders that the recipe's script installed files into."""
    if installed is None:
        return ""
    files = (file for file in walk(installed) if is_regular(file) and KEPT not in file.parts)
    folders = list(dict.fromkeys(str(file.parent.relative_to(installed)) for file in files))
    return f" The build installed into {', '.join(folders[:12])}." if folders else ""
