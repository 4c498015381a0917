"""Staging one recipe: gather its sources, run its script, and pick the files that ship."""

import fnmatch
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from rocsmith.build.inputs import Inputs
from rocsmith.build.relocate import attach_defaults, relocate
from rocsmith.errors import BuildError
from rocsmith.formats.tree import Tree, is_folder, lay, make_folders, share, walk
from rocsmith.spec.recipe import Build, Part, Recipe, Selection


def stage(
    inputs: Inputs,
    recipe: Recipe,
    target: str | None,
    requirements: Sequence[Path],
    build_id: str,
    folder: Path,
) -> None:
    """Fill a folder with a target's part, or with the common and development parts."""
    with inputs.machine.scratch() as scratch:
        found = scratch / "found"
        found.mkdir()
        for layer in inputs.machine.unpacked(inputs.lock, inputs.lock.sources(recipe.name)):
            lay(layer, found)
        if recipe.build and recipe.build.per_target == bool(target):
            lay(_run_script(inputs, recipe, recipe.build, target, requirements, scratch), found)

        # A file that two parts select goes into the first, and the common part comes first.
        taken = {
            path.relative_to(each / "common")
            for each in (requirements if target else ())
            for path in walk(each / "common")
        }
        parts: tuple[Part, ...] = ("target",) if target else ("common", "development")
        for part in parts:
            make_folders(folder / part)
            for source, place in _selected(recipe, part, found, target):
                if place not in taken:
                    taken.add(place)
                    _put(source, folder / part, place)
        if not target:
            _add_links(recipe, folder / "common")
            _add_licences(inputs, recipe, found, folder / "common")
    for part in parts:
        relocate(inputs, folder / part)
    if not target:
        attach_defaults(inputs, recipe, build_id, folder / "common")


def _run_script(
    inputs: Inputs,
    recipe: Recipe,
    build: Build,
    target: str | None,
    requirements: Sequence[Path],
    scratch: Path,
) -> Path:
    """The folder that the script installed into. It runs at fixed paths."""
    sources, required, installed = (scratch / name for name in ("src", "required", "dest"))
    shutil.copytree(scratch / "found", sources, symlinks=True)
    for file in recipe.source.files:
        make_folders((place := Tree(sources).host(file)).parent)
        shutil.copyfile(inputs.project.path(file), place)
    for each in (required, installed):
        make_folders(each)
    for each in requirements:
        for part in ("common", "development"):
            lay(each / part, required)
    variables = {"DESTDIR": "/dest", "REQUIRED": "/required", "JOBS": str(inputs.machine.jobs)}
    (
        inputs.sandbox(build.root)
        .bind(sources, "/src", writable=True)
        .bind(required, "/required")
        .bind(installed, "/dest", writable=True)
        .setting(variables | ({"GFX": target} if target else {}))
        .run(["sh", "-euc", build.script], cwd="/src")
        .check(f"The script of the recipe {recipe.name}")
    )
    return installed


def _selected(
    recipe: Recipe, part: Part, found: Path, target: str | None
) -> Iterator[tuple[Path, Path]]:
    """Each file of a part, with its place below the prefix."""
    selections = list(recipe.files.get(part, ()))
    if part == "common":
        selections += (selection for repair in recipe.repairs for selection in repair.files)
    for selection in selections:
        files = list(_matches(selection, found, target or ""))
        if not files and not selection.optional:
            pattern = selection.match.replace("{gfx}", target or "{gfx}")
            raise BuildError(
                f'The recipe {recipe.name} ships "{pattern}", which matches no file.',
                fix='Correct the pattern, or give it "optional: true".',
            )
        for source, path in files:
            parts = path.parts[1:] if path.parts[0] == "usr" else path.parts
            yield source, Path(selection.under, path) if selection.under else Path(*parts)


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


def _place(part: Path, path: Path) -> Path:
    folder = Tree(part).host(str(path.parent))
    make_folders(folder)
    return folder / path.name


def _put(source: Path, part: Path, path: Path) -> None:
    share(source, _place(part, path))


def _add_links(recipe: Recipe, common: Path) -> None:
    for repair in recipe.repairs:
        for path, points_to in repair.links.items():
            link = _place(common, Path(path))
            if link.is_symlink() or link.exists():
                raise BuildError(
                    f"The recipe {recipe.name} adds the link {path}, which is there already.",
                    fix=f"Remove the repair of {repair.cures}: it has outlived its cause.",
                )
            link.symlink_to(points_to)


def _add_licences(inputs: Inputs, recipe: Recipe, found: Path, common: Path) -> None:
    for package in inputs.lock.sources(recipe.name):
        text = Tree(found).host(f"/usr/share/doc/{package.name}/copyright")
        if text.is_file():
            _put(text, common, Path("share/doc", recipe.name, f"{package.name}.copyright"))
