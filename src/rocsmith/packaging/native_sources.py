"""From a recipe that has its distribution's packages to what its source packages hold."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping

from rocsmith.build import sources
from rocsmith.build.inputs import RecipeInputs
from rocsmith.engine.cache import ResultCache
from rocsmith.engine.keys import HashedPath
from rocsmith.errors import BuildError
from rocsmith.lock.stack import LockedStack
from rocsmith.packaging import standalone
from rocsmith.packaging.bundle import Bundle
from rocsmith.packaging.distribution_packages import folders_of
from rocsmith.packaging.distributions import rpm_name
from rocsmith.packaging.formats import PACKAGE_FORMATS
from rocsmith.packaging.native_source import NativeSource, Tarball
from rocsmith.packaging.source_packages import build_needs
from rocsmith.spec import script
from rocsmith.spec.recipe import Patch, Recipe
from rocsmith.subjects.roots import Roots

_Folders = Mapping[tuple[str, str], str]
_NOT_SOURCES = ("debian", ".pc", ".kit", ".staged", "rocsmith-work")
_FILE_NAMES = re.compile(
    rb"^(?:diff .*\n(?:index .*\n)?)?--- (\S+)(.*)\n\+\+\+ (\S+)", re.MULTILINE
)


def native_sources(
    cache: ResultCache,
    roots: Roots,
    stack: LockedStack,
    distributed: Mapping[str, Mapping[str, Bundle]],
) -> list[NativeSource]:
    return [_source(cache, roots, stack, name, distributed) for name in distributed]


def _source(
    cache: ResultCache,
    roots: Roots,
    stack: LockedStack,
    name: str,
    distributed: Mapping[str, Mapping[str, Bundle]],
) -> NativeSource:
    spec, folders, library = stack.spec, folders_of(stack, name), distributed[name]["common"]
    inside, own = [spec.recipes[each] for each in spec.packages[name]], spec.distributed[name]
    assert library.shape
    gather = {each.name: list(_gathering(each, folders)) for each in inside}
    kit = {"build.sh": standalone.build_script(inside, spec.built_for(name), [], gather).encode()}
    patches = {}
    for each in inside:
        kit[f"recipe-{each.name}.sh"] = script.commands(each).encode()
        kit |= {_flat(file): stack.project.path(file).read_bytes() for file in each.source.files}
        for index, patch in enumerate(each.source.patches):
            text = stack.project.path(patch.file).read_bytes()
            patches[standalone.patch_name(each, index, patch)] = _from_the_top(
                text, each, patch, folders
            )
    others = [
        distributed[each].get("development")
        for each in spec.closure([name])
        if each in distributed and each != name
    ]

    def needs(kind: str) -> list[str]:
        names = (rpm_name(each.name) if kind == "rpm" else each.name for each in others if each)
        return sorted(
            {*names, *(need for each in inside for need in build_needs(stack, each, kind))}
        )

    tarballs = [
        tar
        for each in reversed(inside)
        for tar in _tarballs(cache, roots, RecipeInputs.of(stack, each.name), folders)
    ]
    return NativeSource(
        library.shape,
        library.license,
        {part: bundle for part, bundle in distributed[name].items() if part != "debug"},
        tarballs,
        patches,
        kit,
        {kind: needs(kind) for kind in PACKAGE_FORMATS},
        own.watch or rf"{own.homepage}/tags .*/\D*(\d[\d.]*)@ARCHIVE_EXT@",
    )


def _tarballs(
    cache: ResultCache, roots: Roots, inputs: RecipeInputs, folders: _Folders
) -> list[Tarball]:
    found, packages = [], {each.sha256: each for each in inputs.packages}
    for each, files in sources.unpacked(cache, roots, inputs).items():
        if each.sha256 in packages:
            path = roots.store.verified(packages[each.sha256])
        elif each.name in inputs.upstreams:
            path = roots.store.upstream(inputs.upstreams[each.name])
        else:
            path = inputs.files[each.location].path
        is_wrapped = files.parent.parent != cache.top
        found.append(
            Tarball(
                folders[inputs.recipe.name, each.name],
                HashedPath(path, each.sha256),
                files,
                is_wrapped,
            )
        )
    return sorted(found, key=lambda each: each.component)


def _flat(file: str) -> str:
    return re.sub(r"[^A-Za-z0-9.]", "-", file)


def _gathering(recipe: Recipe, folders: _Folders) -> Iterator[str]:
    """Yield the commands that lay a recipe's sources out as its build expects them."""
    for source in recipe.source.folders:
        if folder := folders[recipe.name, source]:
            yield f'cp -a "$top/{folder}" ./{source}'
            continue
        left_out = " ".join(
            f"--exclude=./{each}" for each in (*_NOT_SOURCES, *filter(None, folders.values()))
        )
        yield f'mkdir ./{source} && tar -C "$top" {left_out} -cf - . | tar -C ./{source} -xf -'
    for file in recipe.source.files:
        yield f'install -D "$kit/{_flat(file)}" {shlex.quote(f"./{file}")}'


def _from_the_top(text: bytes, recipe: Recipe, patch: Patch, folders: _Folders) -> bytes:
    """A patch of the main source stays as it is. Any other gets the paths of the source package."""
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

    return _FILE_NAMES.sub(lambda m: b"--- %b%b\n+++ %b" % (moved(m[1]), m[2], moved(m[3])), text)
