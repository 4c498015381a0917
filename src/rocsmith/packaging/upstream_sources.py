"""Laying recipes' sources out as a distribution does: upstream's tarballs, and a patch series.

The main tarball is the top of the source tree, and each other tarball is a folder in it.
"""

import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping

from rocsmith.build import sources
from rocsmith.build.inputs import RecipeInputs
from rocsmith.compression import suffix_of
from rocsmith.engine.cache import ResultCache
from rocsmith.engine.keys import HashedPath
from rocsmith.errors import BuildError
from rocsmith.lock.components import Component
from rocsmith.lock.stack import LockedStack
from rocsmith.packaging.source import DPKG_SUFFIXES, Tarball
from rocsmith.spec.recipe import Recipe
from rocsmith.spec.source import Patch
from rocsmith.subjects.roots import Roots

Folders = Mapping[tuple[str, str], str]
"""The folder in the source tree of each (recipe, source). That of the main tarball is empty."""

_NOT_SOURCES = ("debian", ".pc", ".kit", ".staged", "rocsmith-work")
_FILE_NAMES = re.compile(
    rb"^(?:diff .*\n(?:index .*\n)?)?--- (\S+)(.*)\n\+\+\+ (\S+)", re.MULTILINE
)


def source_folders(stack: LockedStack, name: str) -> Folders:
    """Choose a folder for each source of a recipe, and of the recipes that it vendors."""
    folders: dict[tuple[str, str], str] = {}
    for recipe in reversed(stack.spec.packages[name]):
        dependencies = (part.unique_name for part in stack.components(recipe) if part.vendored)
        for source in (*stack.spec.recipes[recipe].source.folders, *dependencies):
            folder = _component(source) if folders else ""
            if folder in folders.values():
                folder = _component(f"{recipe}-{source}")
            folders[recipe, source] = folder
    return folders


def _component(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "-", name)


def tarballs(
    cache: ResultCache, roots: Roots, inputs: RecipeInputs, *, folders: Folders, package: str
) -> list[Tarball]:
    """Return a recipe's tarballs for the source package that is called `package`."""
    found, from_debian = [], {file.sha256: file for file in inputs.packages}
    for source, unpacked in sources.unpacked(cache, roots, inputs).items():
        component = folders[inputs.recipe.name, source.unique_name]
        if source.vendored:
            found.append(Tarball(unpacked=unpacked, component=component, top=component))
            continue
        if source.sha256 in from_debian:
            archive = roots.store.verified(from_debian[source.sha256])
        elif source.name in inputs.upstreams:
            archive = roots.store.upstream(inputs.upstreams[source.name])
        else:
            archive = inputs.files[source.location].path
        if suffix_of(archive) in DPKG_SUFFIXES:
            original = HashedPath(archive, source.sha256)
            # Without a top folder, the sources are a whole entry of the cache.
            top = "" if unpacked.parent.parent == cache.top else unpacked.name
        else:
            original, top = None, component or package
        found.append(Tarball(unpacked=unpacked, component=component, original=original, top=top))
    return sorted(found, key=lambda tarball: tarball.component)


def kit_name(file: str) -> str:
    """Return the name of a recipe's own file in the kit, which has no folders."""
    return re.sub(r"[^A-Za-z0-9.]", "-", file)


def gather_commands(recipe: Recipe, parts: Iterable[Component], folders: Folders) -> Iterator[str]:
    """Yield the lines of build.sh that copy a recipe's sources to where its build expects them."""
    for source in recipe.source.folders:
        if folder := folders[recipe.name, source]:
            yield f'cp -a "$top/{folder}" ./{source}'
            continue
        others = (*_NOT_SOURCES, *filter(None, folders.values()))
        left_out = " ".join(f"--exclude=./{name}" for name in others)
        yield f'mkdir ./{source} && tar -C "$top" {left_out} -cf - . | tar -C ./{source} -xf -'
    for part in parts:
        if part.vendored:
            place = shlex.quote(f"./{part.vendored.folder}")
            folder = folders[recipe.name, part.unique_name]
            yield f'mkdir -p {place} && cp -a "$top/{folder}/." {place}'
    for file in recipe.source.files:
        yield f'install -D "$kit/{kit_name(file)}" {shlex.quote(f"./{file}")}'


def patch_for_tree(text: bytes, recipe: Recipe, patch: Patch, folders: Folders) -> bytes:
    """Rewrite a patch's paths so that it applies at the top of the source tree."""
    folder = patch.folder or recipe.source.main_folder
    if folders.get((recipe.name, folder)) == "":
        return text

    def moved(name: bytes) -> bytes:
        if name == b"/dev/null":
            return name
        side, _, path = name.decode().partition("/")
        source, _, rest = posixpath.normpath(f"{folder}/{path}").partition("/")
        if (recipe.name, source) not in folders:
            raise BuildError(f"The patch {patch.file} changes {path}, which is in no tarball.")
        return posixpath.join(side, folders[recipe.name, source], rest).encode()

    def header(match: re.Match[bytes]) -> bytes:
        return b"--- %b%b\n+++ %b" % (moved(match[1]), match[2], moved(match[3]))

    return _FILE_NAMES.sub(header, text)
