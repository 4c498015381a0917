"""Staging one recipe: gather its sources, run its script, and pick the files that ship."""

import fnmatch
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from rocsmith.build import repairs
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
    parts: tuple[Part, ...] = ("target",) if target else ("common", "development")
    with inputs.machine.scratch() as scratch:
        found, required = scratch / "found", scratch / "required"
        _gather(inputs, recipe, found)
        make_folders(required)
        for each in requirements:
            lay(each / "common", required)
            lay(each / "development", required)
        if recipe.build and recipe.build.per_target == bool(target):
            lay(_run_script(inputs, recipe, recipe.build, target, scratch), found)

        # A file that two parts select goes into the first, and the common part comes first.
        taken = {path.relative_to(required) for path in walk(required)} if target else set()
        for part in parts:
            make_folders(folder / part)
            for source, place in _selected(recipe, part, found, target):
                if place not in taken:
                    taken.add(place)
                    _put(source, folder / part, place)
        repairs.apply(inputs, recipe, target, required, folder)
        if not target:
            _add_licences(inputs, recipe, found, folder / "common")
    if not inputs.spec.release.extends:
        for part in parts:
            relocate(inputs, folder / part)
    if not target:
        attach_defaults(inputs, recipe, build_id, folder / "common")


def _gather(inputs: Inputs, recipe: Recipe, found: Path) -> None:
    """Binary packages lie as they are installed, and each tarball is a folder beside usr/."""
    make_folders(found)
    packages = inputs.lock.sources(recipe.name)
    for package, files in zip(
        packages, inputs.machine.unpacked(inputs.lock, packages), strict=True
    ):
        entries = list(files.iterdir())
        wrapped = package.is_tarball and len(entries) == 1 and is_folder(entries[0])
        lay(
            entries[0] if wrapped else files,
            found,
            f"/{package.name if package.is_tarball else ''}",
        )


def _run_script(
    inputs: Inputs, recipe: Recipe, build: Build, target: str | None, scratch: Path
) -> Path:
    """The folder that the script installed into. It runs at fixed paths."""
    sources, installed = scratch / "src", scratch / "dest"
    shutil.copytree(scratch / "found", sources, symlinks=True)
    for file in recipe.source.files:
        make_folders((place := Tree(sources).host(file)).parent)
        shutil.copyfile(inputs.project.path(file), place)
    make_folders(installed)
    variables = {"DESTDIR": "/dest", "REQUIRED": "/required", "JOBS": str(inputs.machine.jobs)}
    (
        inputs.sandbox(build.root)
        .bind(sources, "/src", writable=True)
        .bind(scratch / "required", "/required")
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


def _put(source: Path, part: Path, path: Path) -> None:
    make_folders(folder := Tree(part).host(str(path.parent)))
    share(source, folder / path.name)


def _add_licences(inputs: Inputs, recipe: Recipe, found: Path, common: Path) -> None:
    for package in inputs.lock.sources(recipe.name):
        text = Tree(found).host(f"/usr/share/doc/{package.name}/copyright")
        if text.is_file():
            _put(text, common, Path("share/doc", recipe.name, f"{package.name}.copyright"))
