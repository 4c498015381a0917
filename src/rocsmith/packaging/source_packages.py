"""Choosing what each source package of a release holds.

A recipe with a `distribution` gets one with upstream's tarballs, which builds the packages of that
name. Any other recipe that is built from source alone gets one with a tarball of all its sources.
"""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from rocsmith.build import sources
from rocsmith.build.inputs import RecipeInputs
from rocsmith.engine.cache import ResultCache
from rocsmith.formats.licensing import joined_licence
from rocsmith.lock.stack import LockedStack
from rocsmith.packaging import notices, upstream_sources
from rocsmith.packaging.build_script import build_kit, patch_names
from rocsmith.packaging.bundle import BinaryPackage, PackageMetadata
from rocsmith.packaging.distribution_packages import RecipeBundles
from rocsmith.packaging.formats import PACKAGE_FORMATS
from rocsmith.packaging.rpm.recipes import StackRecipes
from rocsmith.packaging.source import SourcePackage, Tarball
from rocsmith.packaging.stack_packages import common_name, own_packages, stack_metadata
from rocsmith.results.sections import FinishedBuild
from rocsmith.spec import script
from rocsmith.spec.recipe import Recipe
from rocsmith.spec.targets import Target
from rocsmith.subjects.roots import Roots

# Debian forbids a build dependency on these, which every build has.
_BUILD_ESSENTIAL = frozenset(
    {"coreutils", "dash", "dpkg", "findutils", "g++", "gcc", "grep", "gzip", "make", "sed"}
)


def source_packages(
    cache: ResultCache,
    roots: Roots,
    stack: LockedStack,
    built: Sequence[FinishedBuild],
    targets: Sequence[Target],
    distributed: Mapping[str, RecipeBundles],
) -> list[SourcePackage]:
    spec, found = stack.spec, []
    covered = {recipe for name in distributed for recipe in spec.packages[name]}
    for name, recipe in spec.recipes.items():
        own = sorted({target.name for target in targets if not spec.exclusion(name, target.name)})
        if recipe.stands_alone and name not in covered and (own or not recipe.per_target):
            found.append(_standalone(cache, roots, stack, recipe=recipe, built=built, targets=own))
    for name in distributed:
        found.append(_for_distribution(cache, roots, stack, name=name, distributed=distributed))
    return found


def stack_recipes(stack: LockedStack, targets: Sequence[Target], snapshot: Path) -> StackRecipes:
    """Return what the source rpm of a stack's own rpms holds."""
    names = (name for recipes in own_packages(stack).values() for name in recipes)
    return StackRecipes(
        metadata=stack_metadata(stack),
        stack=stack.name,
        snapshot=snapshot,
        targets=tuple(sorted(map(str, targets))),
        license=joined_licence(stack.spec.recipes[name].license for name in names),
    )


def _standalone(
    cache: ResultCache,
    roots: Roots,
    stack: LockedStack,
    *,
    recipe: Recipe,
    built: Sequence[FinishedBuild],
    targets: Sequence[str],
) -> SourcePackage:
    """Return a source package with a recipe, and those it requires that are built from source.

    Its other requirements are left to the distribution's packages.
    """
    spec, name = stack.spec, _standalone_name(stack, recipe)
    names = [other for other in spec.closure([recipe.name]) if spec.recipes[other].stands_alone]
    recipes = [spec.recipes[other] for other in names]
    kit = build_kit(
        stack,
        recipes,
        targets=spec.built_for(recipe.name) or targets,
        prepare={inside.name: list(_copy_and_patch(inside)) for inside in recipes},
        split=False,
    )
    for inside in recipes:
        for file, patch in patch_names(inside).items():
            kit[file] = stack.project.path(patch.file).read_bytes()
    depends = [
        _standalone_name(stack, required)
        for required in recipes[:-1]
        if required.files.keys() & {"common", "target"}
    ]
    package = BinaryPackage(
        name=name,
        summary=recipe.summary or f"{recipe.name}, built from source",
        description=f"{recipe.name} {recipe.version}, built from the sources in this package "
        "and against the distribution's own compiler and libraries.",
        metadata=PackageMetadata.of(stack, source=name, version=recipe.version),
        depends=dict.fromkeys(PACKAGE_FORMATS, depends),
    )
    inputs = [RecipeInputs.of(stack, other) for other in names]
    tree = cache.result("trees", _gather, cache, roots, inputs)
    needs = _build_needs(stack, recipes, packages=[])
    needs["rpm"].insert(0, "patch")  # The other two formats count it as part of every build.
    return SourcePackage(
        packages={"": package},
        license=joined_licence(inside.license for inside in recipes),
        copyright=notices.full_texts(built, names),
        tarballs=[Tarball(unpacked=tree, top=f"{name}-{recipe.version}")],
        kit=kit,
        needs=needs,
        conflicts=_stack_packages_in_usr(stack, targets),
        builds_dependencies=bool(depends),
    )


def _for_distribution(
    cache: ResultCache,
    roots: Roots,
    stack: LockedStack,
    *,
    name: str,
    distributed: Mapping[str, RecipeBundles],
) -> SourcePackage:
    spec, project, bundles = stack.spec, stack.project, distributed[name]
    own, folders = spec.distributed[name], upstream_sources.source_folders(stack, name)
    recipes = [spec.recipes[inside] for inside in spec.packages[name]]
    prepare = {
        recipe.name: list(
            upstream_sources.gather_commands(recipe, stack.components(recipe.name), folders)
        )
        for recipe in recipes
    }
    kit = build_kit(stack, recipes, targets=spec.built_for(name), prepare=prepare, split=True)
    patches, tarballs = {}, []
    for recipe in recipes:
        for file in recipe.source.files:
            kit[upstream_sources.kit_name(file)] = project.path(file).read_bytes()
        for file, patch in patch_names(recipe).items():
            text = project.path(patch.file).read_bytes()
            patches[file] = upstream_sources.patch_for_tree(text, recipe, patch, folders)
    for recipe in reversed(recipes):
        inputs = RecipeInputs.of(stack, recipe.name)
        tarballs += upstream_sources.tarballs(
            cache, roots, inputs, folders=folders, package=own.source
        )
    packages = {"common": bundles.library}
    if bundles.development:
        packages["development"] = bundles.development
    others = (other for other in spec.closure([name]) if other in distributed and other != name)
    headers = [bundle.name for other in others if (bundle := distributed[other].development)]
    return SourcePackage(
        packages=packages,
        license=bundles.library.license,
        copyright=bundles.library.notice.encode(),
        tarballs=tarballs,
        kit=kit,
        needs=_build_needs(stack, recipes, packages=headers),
        patches=patches,
        watch=own.watch or rf"{own.homepage}/tags .*/\D*(\d[\d.]*)@ARCHIVE_EXT@",
    )


def _standalone_name(stack: LockedStack, recipe: Recipe) -> str:
    """Return rocsmith-RECIPE, with a suffix if one of the stack's own packages has that name."""
    name, shared = f"rocsmith-{recipe.name}", common_name(stack)
    taken = {shared, *(f"{shared}-{suffix}" for suffix in (*stack.spec.packages, "dev"))}
    return f"{name}-standalone" if name in taken else name


def _stack_packages_in_usr(stack: LockedStack, targets: Sequence[str]) -> list[str]:
    """Return the stack's own packages if they install under /usr, as source packages do."""
    if stack.spec.release.prefix != "/usr":
        return []
    shared = common_name(stack)
    return [shared, *(f"{shared}-{suffix}" for suffix in ("dev", *targets))]


def _gather(
    folder: Path, cache: ResultCache, roots: Roots, recipes: Sequence[RecipeInputs]
) -> None:
    """Put the unpatched sources of each recipe into a folder of its name."""
    for inputs in recipes:
        sources.gather(folder / inputs.recipe.name, cache, roots, inputs)


def _copy_and_patch(recipe: Recipe) -> Iterator[str]:
    """Yield the lines of build.sh that take a recipe's sources from the tree of `_gather`."""
    yield f'cp -a "$top/{recipe.name}/." .'
    for name, patch in patch_names(recipe).items():
        folder = shlex.quote(f"./{patch.folder or recipe.source.main_folder}")
        yield f'{" ".join(script.PATCH)} -d {folder} -i "$kit/{name}"'


def _build_needs(
    stack: LockedStack, recipes: Sequence[Recipe], *, packages: Sequence[str]
) -> dict[str, list[str]]:
    """Return each format's build dependencies: the recipes' own, and `packages` of the release."""
    needs = {}
    for kind, package_format in PACKAGE_FORMATS.items():
        names = set(map(package_format.package_name, packages))
        for recipe in recipes:
            names.update(_needs_of(stack, recipe, kind))
        needs[kind] = sorted(names)
    return needs


def _needs_of(stack: LockedStack, recipe: Recipe, kind: str) -> Sequence[str]:
    """Return a recipe's `build.needs`. For Debian, the default is the packages of its root."""
    assert recipe.build
    stated = {str(key): names for key, names in recipe.build.needs.items()}
    if kind in stated or kind != "deb":
        return stated.get(kind, ())
    root = stack.spec.roots[stack.spec.build_root(recipe.name)]
    return [name for name in root.packages if name not in _BUILD_ESSENTIAL]
