"""A recipe's sources in one folder, patched."""

import os
import shutil
from pathlib import Path

from rocsmith.build.inputs import RecipeInputs
from rocsmith.engine.cache import ResultCache
from rocsmith.engine.keys import HashedPath
from rocsmith.errors import BuildError
from rocsmith.formats.archives import unpack_source
from rocsmith.formats.tree import Tree, is_folder, lay, make_folders, remove, walk
from rocsmith.lock.components import Component
from rocsmith.lock.model import Upstream
from rocsmith.lock.store import Store
from rocsmith.spec.recipe import Patch
from rocsmith.spec.script import PATCH
from rocsmith.subjects.roots import Roots
from rocsmith.subjects.sandboxes import Sandboxes


def unpacked(cache: ResultCache, roots: Roots, inputs: RecipeInputs) -> dict[Component, Path]:
    """Return the files of each source, without the one folder that an archive wraps them in."""
    every, folders = list(inputs.sources.values()), roots.unpacked(inputs.packages)
    for each in every[len(folders) :]:
        archive = inputs.upstreams.get(each.name) or inputs.files[each.location]
        folders.append(cache.result("debs", _unpack, roots.store, archive))
    return {
        each: folder if each.kind == "deb" else _unwrapped(folder)
        for each, folder in zip(every, folders, strict=True)
    }


def _unpack(folder: Path, store: Store, archive: Upstream | HashedPath) -> None:
    unpack_source(
        store.upstream(archive) if isinstance(archive, Upstream) else archive.path, folder
    )


def _unwrapped(folder: Path) -> Path:
    entries = list(folder.iterdir())
    return entries[0] if len(entries) == 1 and is_folder(entries[0]) else folder


def gather(folder: Path, cache: ResultCache, roots: Roots, inputs: RecipeInputs) -> None:
    """Lay binary packages out as installed, and each other source as a folder beside usr/.

    The files are shared with the cache, so they must not be written to.
    """
    make_folders(folder)
    for component, files in unpacked(cache, roots, inputs).items():
        lay(files, folder, "/" if component.kind == "deb" else f"/{component.name}")
    for file in inputs.recipe.source.files:
        _add_project_file(inputs, file, folder)


def _add_project_file(inputs: RecipeInputs, file: str, folder: Path) -> None:
    make_folders((place := Tree(folder).host(file)).parent)
    remove(place)
    shutil.copyfile(inputs.files[file].path, place)
    # The lock has a file's content, but not its mode or its time.
    place.chmod(0o755 if place.read_bytes().startswith(b"#!") else 0o644)
    os.utime(place, (inputs.epoch,) * 2)


def patched(folder: Path, cache: ResultCache, sandboxes: Sandboxes, inputs: RecipeInputs) -> None:
    """Like `gather`, with the patches applied."""
    if not inputs.recipe.source.patches:
        gather(folder, cache, sandboxes.roots, inputs)
        return
    with cache.scratch() as shared:
        gather(shared, cache, sandboxes.roots, inputs)
        shutil.copytree(shared, folder, symlinks=True)
    for patch in inputs.recipe.source.patches:
        _apply(sandboxes, inputs, patch, folder)
    for path in walk(folder):
        if path.lstat().st_mtime > inputs.epoch:
            os.utime(path, (inputs.epoch,) * 2, follow_symlinks=False)


def _apply(sandboxes: Sandboxes, inputs: RecipeInputs, patch: Patch, folder: Path) -> None:
    sandbox = sandboxes.tool("patch").bind(folder, "/src", writable=True)
    done = sandbox.bind(inputs.files[patch.file].path, "/tmp/patch").run(
        [
            *PATCH,
            f"--directory=/src/{patch.folder or inputs.recipe.source.main_folder}",
            "-i/tmp/patch",
        ]
    )
    if done.status != 0 or "patching" not in done.output:
        raise BuildError(
            f"The patch {patch.file} does not apply:\n{done.tail or '  It changes nothing.'}",
            fix="Make it again from these sources, or remove it if they now have the change.",
        )
