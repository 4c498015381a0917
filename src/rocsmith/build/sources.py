"""Unpacking a recipe's sources into one folder, and applying its patches."""

import os
import posixpath
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from rocsmith.build.inputs import RecipeInputs
from rocsmith.engine.cache import ResultCache
from rocsmith.engine.keys import HashedPath
from rocsmith.errors import BuildError
from rocsmith.formats.archives import unpack_source
from rocsmith.formats.tree import Tree, is_regular, lay, make_folders, remove, walk
from rocsmith.lock.components import Component
from rocsmith.lock.model import Package
from rocsmith.lock.pinned_sources import Upstream
from rocsmith.lock.store import Store
from rocsmith.lock.unpacking import top_of, unpack_dependency, unwrapped
from rocsmith.spec.script import PATCH
from rocsmith.spec.source import Archive
from rocsmith.spec.working_tree import TreeFile, WorkingTree
from rocsmith.subjects.roots import Roots
from rocsmith.subjects.sandboxes import Sandboxes


@dataclass(frozen=True)
class LockedPatch:
    name: str
    file: HashedPath
    folder: str


@dataclass(frozen=True)
class SourceTree:
    """Everything that decides the files in a recipe's source folder."""

    packages: tuple[Package, ...]
    """Debian's binary packages, and the tarballs of its source packages."""
    archives: Mapping[str, Upstream | HashedPath]
    """The other archives and commits, by the folder that they are unpacked as."""
    dependencies: tuple[Upstream, ...]
    files: Mapping[str, HashedPath]
    """Files of the project, by their path in it."""
    tree: WorkingTree | None
    patches: tuple[LockedPatch, ...]
    epoch: int

    @classmethod
    def of(cls, inputs: RecipeInputs) -> Self:
        source = inputs.recipe.source
        archives: dict[str, Upstream | HashedPath] = {}
        for upstream in source.upstreams:
            if isinstance(upstream, Archive) and upstream.file:
                archives[upstream.name] = inputs.files[upstream.file]
            else:
                archives[upstream.name] = inputs.upstreams[upstream.name]
        return cls(
            packages=inputs.packages,
            archives=archives,
            dependencies=inputs.dependencies,
            files={path: inputs.files[path] for path in source.files},
            tree=inputs.tree,
            patches=tuple(
                LockedPatch(
                    name=patch.file,
                    file=inputs.files[patch.file],
                    folder=patch.folder or source.main_folder,
                )
                for patch in source.patches
            ),
            epoch=inputs.epoch,
        )

    def tools(self, sandboxes: Sandboxes) -> Sandboxes:
        """Narrow the toolbox to what these sources need."""
        return sandboxes.using("patch") if self.patches else sandboxes.using()


def unpacked(cache: ResultCache, roots: Roots, inputs: RecipeInputs) -> dict[Component, Path]:
    """Return a folder with the files of each of a recipe's components, but its working tree."""
    folders = [folder for _, folder in _layers(cache, roots, SourceTree.of(inputs))]
    pinned = (source for source in inputs.sources.values() if source.kind != "tree")
    return dict(zip(pinned, folders, strict=True))


def gather(folder: Path, cache: ResultCache, roots: Roots, inputs: RecipeInputs) -> None:
    """Fill a folder with the unpatched sources, as hard links that must not be written to.

    Binary packages are laid out as installed, and every other source is a folder beside usr/.
    """
    _link(folder, cache, roots, SourceTree.of(inputs))


def for_reading(folder: Path, cache: ResultCache, sandboxes: Sandboxes, tree: SourceTree) -> None:
    """Fill a folder with the patched sources. The files may be hard links into the cache."""
    if tree.patches:
        for_writing(folder, cache, sandboxes, tree)
    else:
        _link(folder, cache, sandboxes.roots, tree)


def for_writing(folder: Path, cache: ResultCache, sandboxes: Sandboxes, tree: SourceTree) -> None:
    """Fill a folder with a private copy of the patched sources."""
    with cache.scratch() as scratch:
        _link(linked := scratch / "sources", cache, sandboxes.roots, tree)
        shutil.copytree(linked, folder, symlinks=True)
    for patch in tree.patches:
        _apply(sandboxes, patch, folder)
    if tree.patches:
        for path in walk(folder):
            if path.lstat().st_mtime > tree.epoch:
                os.utime(path, (tree.epoch, tree.epoch), follow_symlinks=False)


def copy_tree(folder: Path, tree: WorkingTree, epoch: int) -> None:
    """Copy a working tree into a folder, and refuse a file that has changed since it was read."""
    for path, file in tree.files.items():
        parent, name = posixpath.split(path)
        make_folders((copy := Tree(folder).host(parent) / name).parent)
        remove(copy)
        with suppress(FileNotFoundError):
            shutil.copyfile(tree.top / path, copy, follow_symlinks=False)
        if is_regular(copy):
            copy.chmod(0o755 if file.is_executable else 0o644)
        if not os.path.lexists(copy) or TreeFile.at(copy) != file:
            raise BuildError(f"{path} changed while it was being read.", fix="Run this again.")
        os.utime(copy, (epoch, epoch), follow_symlinks=False)


def _layers(cache: ResultCache, roots: Roots, tree: SourceTree) -> list[tuple[str, Path]]:
    """Unpack each source, and return (place in the source folder, unpacked folder) pairs."""
    layers = [
        (f"/{package.name}", unwrapped(folder)) if package.is_tarball else ("/", folder)
        for package, folder in zip(tree.packages, roots.unpacked(tree.packages), strict=True)
    ]
    for name, archive in tree.archives.items():
        folder = cache.result("debs", _unpack, roots.store, archive)
        layers.append((f"/{name}", unwrapped(folder)))
    for pinned in tree.dependencies:
        assert pinned.vendored
        folder = cache.result("debs", unpack_dependency, roots.store, pinned)
        layers.append((f"/{pinned.vendored.folder}", top_of(folder, pinned)))
    return layers


def _unpack(folder: Path, store: Store, archive: Upstream | HashedPath) -> None:
    file = store.upstream(archive) if isinstance(archive, Upstream) else archive.path
    unpack_source(file, folder)


def _link(folder: Path, cache: ResultCache, roots: Roots, tree: SourceTree) -> None:
    make_folders(folder)
    if tree.tree:
        copy_tree(folder, tree.tree, tree.epoch)
    for place, layer in _layers(cache, roots, tree):
        lay(layer, folder, place)
    for path, file in tree.files.items():
        make_folders((copy := Tree(folder).host(path)).parent)
        remove(copy)
        shutil.copyfile(file.path, copy)
        # The lock has a file's content, but not its mode or its time.
        copy.chmod(0o755 if copy.read_bytes().startswith(b"#!") else 0o644)
        os.utime(copy, (tree.epoch, tree.epoch))


def _apply(sandboxes: Sandboxes, patch: LockedPatch, folder: Path) -> None:
    sandbox = sandboxes.tool("patch").bind(folder, "/src", writable=True)
    sandbox = sandbox.bind(patch.file.path, "/tmp/patch")
    done = sandbox.run([*PATCH, f"--directory=/src/{patch.folder}", "-i/tmp/patch"])
    if done.status != 0 or "patching" not in done.output:
        raise BuildError(
            f"The patch {patch.name} does not apply:\n{done.tail or '  It changes nothing.'}",
            fix="Make it again from these sources, or remove it if they now have the change.",
        )
