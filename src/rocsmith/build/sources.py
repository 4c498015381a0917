"""A recipe's sources in one folder, patched."""

import functools
import os
import shutil
from pathlib import Path

from rocsmith.build.inputs import Inputs
from rocsmith.errors import BuildError
from rocsmith.formats.tree import Tree, is_folder, lay, make_folders, remove, walk
from rocsmith.lock.components import Component, components
from rocsmith.spec.recipe import Patch, Recipe
from rocsmith.spec.script import PATCH


def unpacked(inputs: Inputs, recipe: Recipe) -> dict[Component, Path]:
    """The files of each component, without the one folder that an archive wraps them in."""
    machine, lock = inputs.machine, inputs.lock
    every = components(lock, recipe)
    folders = machine.unpacked(lock, lock.sources(recipe.name))
    for each in every[len(folders) :]:
        pinned = lock.upstreams.get(f"{recipe.name}/{each.name}")
        obtain = (
            functools.partial(machine.store.upstream, pinned)
            if pinned
            else functools.partial(inputs.project.path, each.location)
        )
        folders.append(machine.unpacked_archive(each.sha256, obtain))
    return {
        each: folder if each.kind == "deb" else _unwrapped(folder)
        for each, folder in zip(every, folders, strict=True)
    }


def _unwrapped(folder: Path) -> Path:
    entries = list(folder.iterdir())
    return entries[0] if len(entries) == 1 and is_folder(entries[0]) else folder


def gather(inputs: Inputs, recipe: Recipe, folder: Path) -> None:
    """Binary packages lie as they are installed, and each other source is a folder beside usr/.

    The files are shared with the cache, so they must not be written to.
    """
    make_folders(folder)
    for component, files in unpacked(inputs, recipe).items():
        lay(files, folder, "/" if component.kind == "deb" else f"/{component.name}")
    for file in recipe.source.files:
        add_project_file(inputs, file, folder)


def add_project_file(inputs: Inputs, file: str, folder: Path) -> None:
    make_folders((place := Tree(folder).host(file)).parent)
    remove(place)
    shutil.copyfile(inputs.project.path(file), place)
    # The lock has a file's content, but not its mode or its time.
    place.chmod(0o755 if place.read_bytes().startswith(b"#!") else 0o644)
    os.utime(place, (inputs.lock.epoch,) * 2)


def patched(inputs: Inputs, recipe: Recipe, folder: Path) -> None:
    """As `gather`, with the patches applied."""
    if not recipe.source.patches:
        gather(inputs, recipe, folder)
        return
    with inputs.machine.scratch() as shared:
        gather(inputs, recipe, shared)
        shutil.copytree(shared, folder, symlinks=True)
    for patch in recipe.source.patches:
        _apply(inputs, recipe, patch, folder)
    for path in walk(folder):
        if path.lstat().st_mtime > inputs.lock.epoch:
            os.utime(path, (inputs.lock.epoch,) * 2, follow_symlinks=False)


def _apply(inputs: Inputs, recipe: Recipe, patch: Patch, folder: Path) -> None:
    sandbox = inputs.machine.tool("patch").bind(folder, "/src", writable=True)
    done = sandbox.bind(inputs.project.path(patch.file), "/tmp/patch").run(
        [*PATCH, f"--directory=/src/{patch.folder or recipe.source.main_folder}", "-i/tmp/patch"]
    )
    if done.status != 0 or "patching" not in done.output:
        raise BuildError(
            f"The patch {patch.file} does not apply:\n{done.tail or '  It changes nothing.'}",
            fix="Make it again from these sources, or remove it if they now have the change.",
        )
