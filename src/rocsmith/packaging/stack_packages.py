"""The bundles of a stack's own packages: common files, development files, and each target's.

A stack has these three kinds for itself, and for each entry of `release.packages`. The functions
here call the name of such an entry its key. The stack's own key is "".
"""

import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from rocsmith.engine.cache import ResultCache
from rocsmith.errors import BuildError
from rocsmith.formats.licensing import joined_licence
from rocsmith.formats.tree import (
    Tree,
    below,
    content_digest,
    differences,
    lay,
    make_folders,
    walk,
)
from rocsmith.lock.stack import LockedStack
from rocsmith.packaging import notices
from rocsmith.packaging.bundle import Bundle, PackageMetadata
from rocsmith.packaging.cmake_configs import forwarding_configs
from rocsmith.packaging.distribution_packages import RecipeBundles
from rocsmith.packaging.packer import write_files
from rocsmith.packaging.python_packages import Exposure, for_its_python
from rocsmith.results.sections import FinishedBuild
from rocsmith.spec.fields import LIBRARIES
from rocsmith.spec.recipe import INSTALLED_TARGETS, Part, Recipe
from rocsmith.subjects.roots import Roots

_IS_INSTALLED = "The stack has code for this target, so it does not hide its cards.\n"


@dataclass(frozen=True)
class StagedPart:
    """A folder whose content goes below the prefix."""

    owner: str
    folder: Path
    content: str | None = None
    """A digest of the files, set when another target's build has the same files."""

    def key_material(self) -> object:
        return self.owner, self.content or self.folder


@dataclass(frozen=True)
class StackBundles:
    """What each package of a release holds."""

    built: Sequence[FinishedBuild]
    shared: Sequence[Bundle]
    """The bundles of files that all targets share."""
    development: Sequence[Bundle]
    targets: Sequence[Bundle]

    @classmethod
    def of(
        cls,
        built: Sequence[FinishedBuild],
        shared: Mapping[str, Bundle],
        development: Sequence[Bundle],
        targets: Sequence[Sequence[Bundle]],
    ) -> Self:
        own = [bundle for of_target in targets for bundle in of_target]
        _check_side_by_side([*shared.values(), *development, *own])
        return cls(built, list(shared.values()), development, own)

    @property
    def common(self) -> Bundle:
        return self.shared[0]


def staged_parts(
    built: Sequence[FinishedBuild], part: str, target: str | None = None
) -> list[StagedPart]:
    """Return the folders in which the builds have staged a part, for a target or for all."""
    own = [
        StagedPart(build.recipe, build.folder / part) for build in built if build.target == target
    ]
    return own if target else [*own, *_from_targets(built, part)]


def _from_targets(built: Sequence[FinishedBuild], part: str) -> Iterator[StagedPart]:
    """Yield what builds per target have staged for a shared part. All targets must agree."""
    first_builds: dict[str, FinishedBuild] = {}
    for build in built:
        if not build.target:
            continue
        first, folder = first_builds.setdefault(build.recipe, build), build.folder / part
        if first is build:
            if any(folder.iterdir()):
                yield StagedPart(build.recipe, folder, content_digest(folder))
        elif path := next(differences(first.folder / part, folder), None):
            raise BuildError(
                f"The recipe {build.recipe} builds one {path} for {first.target}, and another for "
                f"{build.target}.",
                fix=f'Move it from "files.{part}" to "files.target", with {{gfx}} in its path.',
            )


def common_name(stack: LockedStack) -> str:
    return f"rocsmith-{stack.spec.release.name or stack.name}"


def stack_metadata(stack: LockedStack) -> PackageMetadata:
    return PackageMetadata.of(stack, source=common_name(stack), version=stack.spec.release.version)


def _describing(stack: LockedStack, key: str) -> Recipe | None:
    """Return the recipe that gives a package its version and summary, if the stack does not."""
    spec = stack.spec
    named = (*spec.release.apps, spec.release.versioned_by)
    return next((spec.recipes[name] for name in spec.packages[key] if name in named), None)


def _metadata(stack: LockedStack, key: str) -> PackageMetadata:
    if not (recipe := _describing(stack, key)):
        return stack_metadata(stack)
    return PackageMetadata.of(stack, source=_name(stack, key), version=recipe.version, own=recipe)


def own_packages(stack: LockedStack) -> dict[str, list[str]]:
    """Return the recipes of each key. Those with a distribution's packages are left out."""
    spec = stack.spec
    return {key: recipes for key, recipes in spec.packages.items() if key not in spec.distributed}


def common(
    cache: ResultCache,
    roots: Roots,
    stack: LockedStack,
    built: Sequence[FinishedBuild],
    distributed: Mapping[str, RecipeBundles],
) -> dict[str, Bundle]:
    """Return the bundles of the files that all targets share, by their keys."""
    release = stack.spec.release
    made = {name: bundles.library for name, bundles in distributed.items()}
    for key, recipes in own_packages(stack).items():
        name, builds = _name(stack, key), _builds_of(built, recipes)
        parts = staged_parts(builds, "common")
        extra = notices.common_licences(roots.root(stack.lock, "base"), name, builds)
        description = f"The files that every gfx target shares, under {release.prefix}."
        if _having(stack, stack.spec.closure(recipes), "target"):
            description += f" Install {name}-TARGET, which brings this package, for each GPU."
        if key in release.apps:
            description = f"The programs and libraries of {key}, under {release.prefix}."
        exposure = Exposure.of(stack, name, builds)
        joined = cache.result("trees", _join_and_hash, release.prefix, parts, extra, exposure)
        bundle = _bundle(
            stack,
            key,
            variant="",
            description=description,
            tree=joined / "files",
            builds=builds,
            recipes=recipes,
            requires=made.get(""),
            also_requires=[made[other] for other in _needed(stack, key) if other],
        )
        if not key:
            content = (joined / "digest").read_text()
            bundle = replace(bundle, key=content)
        inside = (stack.spec.recipes[recipe] for recipe in recipes)
        named = dict.fromkeys(package for recipe in inside for package in recipe.depends)
        if depends := (*(() if key else release.depends), *named):
            bundle = replace(bundle, depends={"deb": depends})
        made[key] = for_its_python(bundle, stack, builds)
    return made


def development(
    cache: ResultCache,
    stack: LockedStack,
    built: Sequence[FinishedBuild],
    shared: Mapping[str, Bundle],
    distributed: Mapping[str, RecipeBundles],
) -> list[Bundle]:
    """Return a bundle for each package that has development files, and those of debug symbols."""
    release, has_script = stack.spec.release, False
    made = {name: own.development for name, own in distributed.items() if own.development}
    for key, recipes in own_packages(stack).items():
        builds = _builds_of(built, recipes)
        parts = staged_parts(builds, "development")
        owners = {part.owner for part in parts if any(part.folder.iterdir())}
        with_files = [recipe for recipe in recipes if recipe in owners]
        extra = forwarding_configs(builds, shared[key].name)
        if not (with_files or extra):
            continue
        description = "Headers and CMake files."
        if not (release.extends or release.prefix == "/usr"):
            description += f" Source {release.prefix}/bin/activate to have builds find them."
            if not has_script:
                # It goes into bin/, because HIP's CMake files require that folder to exist.
                extra["bin/activate"] = _activation(release.prefix)
                has_script = True
        made[key] = _bundle(
            stack,
            key,
            variant="development",
            description=description,
            tree=cache.result("trees", _join, release.prefix, parts, extra),
            builds=builds,
            recipes=with_files or recipes,
            requires=shared.get(""),
            also_requires=_beside(stack, key, shared=shared, alike=made),
        )
    return [*made.values(), *(own.symbols for own in distributed.values() if own.symbols)]


def for_target(
    cache: ResultCache,
    stack: LockedStack,
    built: Sequence[FinishedBuild],
    shared: Mapping[str, Bundle],
    target: str,
    databases: Sequence[StagedPart],
) -> list[Bundle]:
    """Return a bundle for each package that has files for a target, or needs one that has."""
    made: dict[str, Bundle] = {}
    for key, recipes in own_packages(stack).items():
        builds = _builds_of(built, recipes)
        parts = staged_parts(builds, "target", target)
        extra = {}
        description = f"Device code, tuning data and precompiled kernels for {target}."
        if key in stack.spec.release.apps:
            description = f"Brings {key}, and all that it needs on {target}."
        if not key:
            parts += databases
            if stack.spec.has_hsa_runtime:
                extra[f"{INSTALLED_TARGETS}/{target}"] = _IS_INSTALLED
        bundle = _bundle(
            stack,
            key,
            variant=target,
            description=description,
            tree=cache.result("trees", _join, stack.spec.release.prefix, parts, extra),
            builds=builds,
            recipes=[build.recipe for build in builds if build.target == target] or recipes,
            requires=shared.get(""),
            also_requires=_beside(stack, key, shared=shared, alike=made),
        )
        is_excluded = any(stack.spec.exclusion(recipe, target) for recipe in recipes)
        if bundle.has_files or (made.keys() & _needed(stack, key) and not is_excluded):
            made[key] = bundle
    _check_side_by_side([*shared.values(), *made.values()])
    return list(made.values())


def for_served(
    cache: ResultCache, target: str, code: str, serving: Sequence[Bundle]
) -> list[Bundle]:
    """Return empty bundles for a target that runs the code of another, and so needs its bundles."""
    empty = cache.result("trees", _join, "/", [], {})
    return [
        replace(
            bundle,
            name=bundle.name.removesuffix(code) + target,
            summary=bundle.summary.removesuffix(code) + target,
            description=f"{target} runs the code of {code}, which this package brings.",
            tree=empty,
            vendored=(),
            also_requires=(bundle,),
        )
        for bundle in serving
    ]


def check_links(root: Tree, prefix: str) -> None:
    """Refuse a link that leads nowhere, or out of the prefix: the tree must be self-contained."""
    for link in filter(Path.is_symlink, walk(root.host(prefix))):
        path = f"/{link.relative_to(root.top)}"
        if not (root.exists(path) and root.resolve(path).startswith(f"{prefix}/")):
            raise BuildError(
                f"{path} links to {link.readlink()}, which no recipe ships.",
                fix="Ship what it points to, or exclude the link.",
            )


def _name(stack: LockedStack, key: str) -> str:
    if key in stack.spec.release.apps:
        return key
    return f"{common_name(stack)}-{key}" if key else common_name(stack)


def _bundle(
    stack: LockedStack,
    key: str,
    *,
    variant: str,
    description: str,
    tree: Path,
    builds: Sequence[FinishedBuild],
    recipes: Sequence[str],
    requires: Bundle | None,
    also_requires: Sequence[Bundle],
) -> Bundle:
    """Return a bundle that has files of `recipes`. `variant` is "", "development" or a target."""
    release, name = stack.spec.release, _name(stack, key)
    summary = f"{key} for {common_name(stack)}" if key else release.summary
    if described := _describing(stack, key):
        summary = described.description
    notice = notices.stack_notice(builds, recipes, prefix=release.prefix, holder=name)
    if variant:
        name += "-dev" if variant == "development" else f"-{variant}"
        summary += f" - {variant}"
    inside = [stack.spec.recipes[recipe] for recipe in recipes]
    return Bundle(
        name=name,
        summary=summary,
        description=description,
        metadata=_metadata(stack, key),
        is_added=key in stack.spec.added_packages,
        requires=requires,
        also_requires=tuple(also_requires),
        tree=tree,
        license=joined_licence(recipe.license for recipe in inside),
        notice=notice,
        vendored=tuple(part for recipe in inside for part in stack.components(recipe.name)),
    )


def _builds_of(built: Sequence[FinishedBuild], recipes: Sequence[str]) -> list[FinishedBuild]:
    return [build for build in built if build.recipe in recipes]


def _having(stack: LockedStack, recipes: Sequence[str], part: Part) -> list[str]:
    return [name for name in recipes if part in stack.spec.recipes[name].files]


def _needed(stack: LockedStack, key: str) -> list[str]:
    """Return the keys of the other packages that a package's recipes require."""
    packages = stack.spec.packages
    required = set(stack.spec.closure(packages[key]))
    return [other for other in packages if other != key and required & set(packages[other])]


def _beside(
    stack: LockedStack, key: str, *, shared: Mapping[str, Bundle], alike: Mapping[str, Bundle]
) -> list[Bundle]:
    """Return the shared bundles that a package needs, and those of its own kind in `alike`."""
    needed = _needed(stack, key)
    bundles = [shared[other] for other in (*needed, key) if other]
    return bundles + [alike[other] for other in needed if other in alike]


def _check_side_by_side(bundles: Iterable[Bundle]) -> None:
    owners: dict[str, str] = {}
    for bundle in bundles:
        for path in below(bundle.tree, folders=False):
            if owners.setdefault(path, bundle.name) != bundle.name:
                raise BuildError(
                    f"{owners[path]} and {bundle.name} both have /{path}, so they cannot be "
                    "installed side by side.",
                    fix="Put {gfx} into the path of a target's file.",
                )


def _join(folder: Path, prefix: str, parts: Sequence[StagedPart], extra: Mapping[str, str]) -> None:
    """Lay the parts, and some text files, below the prefix."""
    owners: dict[str, StagedPart] = {}
    make_folders(Tree(folder).host(prefix))
    for part in parts:
        for path in below(part.folder, folders=False):
            if (first := owners.setdefault(path, part)) is not part:
                message = f"{first.owner} and {part.owner} both ship {path}."
                raise BuildError(message, fix="Exclude it from one.")
        lay(part.folder, folder, prefix)
    write_files(Tree(folder).host(prefix), extra)


def _join_and_hash(
    folder: Path,
    prefix: str,
    parts: Sequence[StagedPart],
    extra: Mapping[str, str],
    exposure: Exposure | None,
) -> None:
    """Join the parts in files/, and write their digest. One cache entry keeps the two in step."""
    _join(folder / "files", prefix, parts, extra)
    if exposure:
        exposure.write(folder / "files")
    (folder / "digest").write_text(content_digest(folder / "files"))


def _activation(prefix: str) -> str:
    """Return the script that points compilers and CMake at a stack."""
    paths = {
        # The second is for a CMake that does not search Debian's library folder.
        "CMAKE_PREFIX_PATH": f"{prefix}:{prefix}/{LIBRARIES}/cmake",
        "CPATH": f"{prefix}/include",
        "LIBRARY_PATH": f"{prefix}/{LIBRARIES}",
        "LD_RUN_PATH": f"{prefix}/{LIBRARIES}",
    }
    lines = [
        f'export {name}={shlex.quote(path)}"${{{name}:+:${name}}}"' for name, path in paths.items()
    ]
    return "\n".join(
        ["# Source this file to build against the stack. Running needs none of it.", *lines, ""]
    )
