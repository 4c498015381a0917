"""From a stack's built recipes to the bundles that are packaged, kernel databases included."""

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from rocsmith.build import licences
from rocsmith.build.tasks import FinishedBuild
from rocsmith.cache.results import ResultCache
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
from rocsmith.lock.components import Component, components
from rocsmith.lock.stack import LockedStack
from rocsmith.roots.unpacked import Roots
from rocsmith.ship.bundle import Bundle
from rocsmith.spec.fields import LIBRARIES
from rocsmith.spec.recipe import Part, Recipe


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
    common: Bundle
    development: Sequence[Bundle]
    targets: Sequence[Bundle]

    @classmethod
    def of(
        cls,
        built: Sequence[FinishedBuild],
        common: Bundle,
        development: Sequence[Bundle],
        targets: Sequence[Sequence[Bundle]],
    ) -> Self:
        own = [bundle for each in targets for bundle in each]
        check_side_by_side([common, *development, *own])
        return cls(built, common, development, own)


def staged_parts(
    built: Sequence[FinishedBuild], part: str, target: str | None = None
) -> list[StagedPart]:
    own = [StagedPart(each.recipe, each.folder / part) for each in built if each.target == target]
    return own if target else [*own, *_from_targets(built, part)]


def _from_targets(built: Sequence[FinishedBuild], part: str) -> Iterator[StagedPart]:
    """Yield what builds per target have staged for a shared part. All targets must agree."""
    first: dict[str, FinishedBuild] = {}
    for each in (each for each in built if each.target):
        model = first.setdefault(each.recipe, each)
        if model is each and any((each.folder / part).iterdir()):
            yield StagedPart(each.recipe, each.folder / part, content_digest(each.folder / part))
        elif path := next(differences(model.folder / part, each.folder / part), None):
            raise BuildError(
                f"The recipe {each.recipe} builds one {path} for {model.target}, and another for "
                f"{each.target}.",
                fix=f'Move it from "files.{part}" to "files.target", with {{gfx}} in its path.',
            )


def common_name(stack: LockedStack) -> str:
    return f"rocsmith-{stack.name}"


def common(
    cache: ResultCache, roots: Roots, stack: LockedStack, built: Sequence[FinishedBuild]
) -> Bundle:
    name, release = common_name(stack), stack.spec.release
    extra = _common_licences(roots.root(stack.lock, "base"), name, built)
    tree = cache.result("trees", _join, release.prefix, staged_parts(built, "common"), extra)
    description = f"The files that every gfx target shares, under {release.prefix}."
    if _having(stack, "target"):
        description += f" Install {name}-TARGET, which brings this package, for each GPU."
    about = _about(stack, built, list(stack.spec.recipes.values()))
    return Bundle(name, release.summary, description, tree, tree.name, None, *about)


def development(
    cache: ResultCache, stack: LockedStack, built: Sequence[FinishedBuild], shared: Bundle
) -> list[Bundle]:
    """Return one bundle, or none if no recipe has development files."""
    if not (recipes := _having(stack, "development")):
        return []
    prefix = stack.spec.release.prefix
    description, extra = "Headers and CMake files.", {}
    if not stack.spec.release.extends:
        description += f" Source {prefix}/bin/activate to have builds find them."
        # In bin/, which HIP's CMake files require to exist.
        extra = {"bin/activate": _activation(prefix)}
    tree = cache.result("trees", _join, prefix, staged_parts(built, "development"), extra)
    name, summary = f"{shared.name}-dev", f"{shared.summary} - development"
    about = _about(stack, built, recipes)
    return [Bundle(name, summary, description, tree, tree.name, shared, *about)]


def for_target(
    cache: ResultCache,
    stack: LockedStack,
    built: Sequence[FinishedBuild],
    shared: Bundle,
    target: str,
    databases: Sequence[StagedPart],
) -> list[Bundle]:
    """Return one bundle, or none if the target has no files of its own."""
    parts = [*staged_parts(built, "target", target), *databases]
    tree = cache.result("trees", _join, stack.spec.release.prefix, parts, {})
    name, summary = f"{shared.name}-{target}", f"{shared.summary} - {target}"
    description = f"Device code, tuning data and precompiled kernels for {target}."
    recipes = [stack.spec.recipes[each.recipe] for each in built if each.target == target]
    about = _about(stack, built, recipes or list(stack.spec.recipes.values()))
    bundle = Bundle(name, summary, description, tree, tree.name, shared, *about)
    check_side_by_side([shared, bundle])
    return [bundle] if bundle.has_files else []


def check_side_by_side(bundles: Iterable[Bundle]) -> None:
    owners: dict[str, str] = {}
    for bundle in bundles:
        for path in below(bundle.tree, folders=False):
            if owners.setdefault(path, bundle.name) != bundle.name:
                raise BuildError(
                    f"{owners[path]} and {bundle.name} both have /{path}, so they cannot be "
                    "installed side by side.",
                    fix="Put {gfx} into the path of a target's file.",
                )


def check_links(root: Tree, prefix: str) -> None:
    """Refuse a link that leads nowhere, or out of the prefix: the tree must be self-contained."""
    for link in filter(Path.is_symlink, walk(root.host(prefix))):
        path = f"/{link.relative_to(root.top)}"
        if not (root.exists(path) and root.resolve(path).startswith(f"{prefix}/")):
            raise BuildError(
                f"{path} links to {link.readlink()}, which no recipe ships.",
                fix="Ship what it points to, or exclude the link.",
            )


def _having(stack: LockedStack, part: Part) -> list[Recipe]:
    return [recipe for recipe in stack.spec.recipes.values() if part in recipe.files]


def _documents(built: Sequence[FinishedBuild]) -> dict[str, Path]:
    return {b.recipe: b.folder / "common/share/doc" / b.recipe for b in built if b.target is None}


def _about(
    stack: LockedStack, built: Sequence[FinishedBuild], recipes: Sequence[Recipe]
) -> tuple[str, tuple[Component, ...], str]:
    """Return a bundle's licence, components and notice."""
    folder, documents = f"{stack.spec.release.prefix}/share/doc", _documents(built)
    notice = [
        "Copyright is held by the authors of each component. Their licence texts are in\n"
        f"{folder}, in a folder for each heading below. Texts that those name in\n"
        f"/usr/share/common-licenses are in {folder}/{common_name(stack)}/licenses as well.\n",
        *(f"== {(documents[r.name] / licences.ORIGINS).read_text('utf-8')}" for r in recipes),
    ]
    used = tuple(each for recipe in recipes for each in components(stack.lock, recipe))
    return joined_licence(each.license for each in recipes), used, "\n".join(notice)


def _common_licences(base: Tree, package: str, built: Sequence[FinishedBuild]) -> dict[str, str]:
    """Debian's copyright files only point to the usual licences, which other systems lack."""
    files = (file for folder in _documents(built).values() for file in folder.glob("*.copyright"))
    pattern = re.compile(rb"common-licenses/([\w.+-]*\w)")
    names = {name.decode() for file in files for name in pattern.findall(file.read_bytes())}
    texts = {name: base.text(f"/usr/share/common-licenses/{name}") for name in sorted(names)}
    return {f"share/doc/{package}/licenses/{name}": text for name, text in texts.items() if text}


def _join(folder: Path, prefix: str, parts: Sequence[StagedPart], extra: Mapping[str, str]) -> None:
    owners: dict[str, StagedPart] = {}
    make_folders(Tree(folder).host(prefix))
    for part in parts:
        for path in below(part.folder, folders=False):
            if (first := owners.setdefault(path, part)) is not part:
                message = f"{first.owner} and {part.owner} both ship {path}."
                raise BuildError(message, fix="Exclude it from one.")
        lay(part.folder, folder, prefix)
    for name, text in extra.items():
        make_folders((file := Tree(folder).host(prefix) / name).parent)
        file.unlink(missing_ok=True)
        file.write_text(text, encoding="utf-8")
        file.chmod(0o644)


def _activation(prefix: str) -> str:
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
