"""The bundles of a recipe that has a `distribution`: its library, headers and debug symbols."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rocsmith.engine.cache import ResultCache
from rocsmith.formats.licensing import joined_licence
from rocsmith.formats.tree import below, lay, remove
from rocsmith.lock.stack import LockedStack
from rocsmith.packaging import debug, notices
from rocsmith.packaging.bundle import Bundle, PackageMetadata
from rocsmith.results.sections import FinishedBuild
from rocsmith.spec.changelog import read_changelog
from rocsmith.spec.recipe import DistributionPackage
from rocsmith.subjects.installed import BaseRoot
from rocsmith.subjects.sandboxes import Sandboxes


@dataclass(frozen=True)
class RecipeBundles:
    library: Bundle
    development: Bundle | None
    symbols: Bundle | None


def distributed_bundles(
    cache: ResultCache, sandboxes: Sandboxes, stack: LockedStack, built: Sequence[FinishedBuild]
) -> dict[str, RecipeBundles]:
    """Return the bundles of each such recipe, by the recipe's name."""
    made: dict[str, RecipeBundles] = {}
    for name in stack.spec.distributed:
        required = [made[other] for other in stack.spec.closure([name]) if other in made]
        made[name] = _bundles(cache, sandboxes, stack, name=name, built=built, required=required)
    return made


def _bundles(
    cache: ResultCache,
    sandboxes: Sandboxes,
    stack: LockedStack,
    *,
    name: str,
    built: Sequence[FinishedBuild],
    required: Sequence[RecipeBundles],
) -> RecipeBundles:
    own, metadata = stack.spec.distributed[name], _metadata(stack, name)
    recipes = [stack.spec.recipes[inside] for inside in stack.spec.packages[name]]
    staged = next(build.folder for build in built if build.recipe == name and not build.target)
    written = own.copyright and stack.project.path(own.copyright).read_text(encoding="utf-8")
    notice = written or notices.dep5_copyright(stack, name, built)

    def bundle(about: DistributionPackage, tree: Path, section: str) -> Bundle:
        return Bundle(
            name=about.name,
            summary=about.summary,
            description=about.description,
            metadata=metadata,
            section=section,
            depends={str(kind): names for kind, names in about.depends.items()},
            exports_libraries=True,
            tree=tree,
            license=joined_licence(recipe.license for recipe in recipes),
            notice=notice,
        )

    unstripped = cache.result("trees", _below_usr, staged / "common", name)
    stripped, debug_files = debug.stripped(cache, sandboxes, BaseRoot.of(stack.lock), unstripped)
    # The first component is the library itself.
    used = [part for recipe in reversed(recipes) for part in stack.components(recipe.name)]
    library = replace(
        bundle(own.common, stripped, "libs"),
        targets=stack.spec.built_for(name),
        vendored=tuple(used[1:]),
        also_requires=tuple(other.library for other in required),
    )
    development = symbols = None
    if own.development:
        headers = cache.result("trees", _below_usr, staged / "development", name)
        others = (other.development for other in required if other.development)
        development = replace(
            bundle(own.development, headers, "libdevel"), also_requires=(library, *others)
        )
    if any(below(debug_files)):
        about = DistributionPackage(
            name=f"{library.name}-dbgsym",
            summary=f"debug symbols for {library.name}",
            description=f"These let a debugger name the functions of {library.name}.",
        )
        symbols = replace(
            bundle(about, debug_files, "debug"), also_requires=(library,), symbols_of=library.name
        )
    return RecipeBundles(library, development, symbols)


def _metadata(stack: LockedStack, name: str) -> PackageMetadata:
    recipe, own = stack.spec.recipes[name], stack.spec.distributed[name]
    text, entries = read_changelog(stack.project.path(own.changelog), recipe)
    return PackageMetadata(
        source=own.source,
        version=recipe.version,
        revision=entries[0].version.rpartition("-")[2],
        maintainer=stack.spec.release.maintainer,
        homepage=own.homepage,
        changelog=entries,
        changelog_text=text,
        for_archive=True,
    )


def _below_usr(folder: Path, part: Path, recipe: str) -> None:
    """Lay a part below /usr, without share/doc/RECIPE, which would conflict between sonames.

    The package's copyright file has the licence texts from there.
    """
    lay(part, folder, "/usr")
    remove(folder / "usr/share/doc" / recipe)
    for parent in (folder / "usr/share/doc", folder / "usr/share"):
        if parent.is_dir() and not any(parent.iterdir()):
            parent.rmdir()
