"""From a stack's built recipes to the bundles that are packaged, kernel databases included."""

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from rocsmith.build import licences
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
from rocsmith.lock.components import Component, components
from rocsmith.lock.stack import LockedStack
from rocsmith.packaging.bundle import Bundle
from rocsmith.packaging.cmake_configs import forwarding_configs
from rocsmith.results.sections import FinishedBuild
from rocsmith.spec.fields import LIBRARIES
from rocsmith.spec.recipe import Part
from rocsmith.subjects.roots import Roots

Distributed = Mapping[str, Mapping[str, Bundle]]
"""The bundles of the recipes that have their distribution's packages, by recipe and kind."""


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
    """The common bundle, and then one for each of `release.packages`."""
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
        own = [bundle for each in targets for bundle in each]
        check_side_by_side([*shared.values(), *development, *own])
        return cls(built, list(shared.values()), development, own)

    @property
    def common(self) -> Bundle:
        return self.shared[0]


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
    return f"rocsmith-{stack.spec.release.name or stack.name}"


def common(
    cache: ResultCache,
    roots: Roots,
    stack: LockedStack,
    built: Sequence[FinishedBuild],
    distributed: Distributed,
) -> dict[str, Bundle]:
    """Return the files that all targets share, by the keys of the stack's packages."""
    release, made = stack.spec.release, {name: each["common"] for name, each in distributed.items()}
    for key, recipes in _own_packages(stack).items():
        name, own = "-".join(filter(None, (common_name(stack), key))), _of(built, recipes)
        extra = _common_licences(roots.root(stack.lock, "base"), name, own)
        parts = staged_parts(own, "common")
        joined = cache.result("trees", _join_and_hash, release.prefix, parts, extra)
        tree, content = joined / "files", (joined / "digest").read_text()
        description = f"The files that every gfx target shares, under {release.prefix}."
        if _having(stack, stack.spec.closure(recipes), "target"):
            description += f" Install {name}-TARGET, which brings this package, for each GPU."
        summary = f"{key} for {common_name(stack)}" if key else release.summary
        made[key] = Bundle(
            *(name, summary, description, tree, content, made.get("")),
            *_about(stack, name, own, recipes),
            also_requires=tuple(made[each] for each in _needed(stack, key) if each),
            depends=() if key else release.depends,
        )
    return made


def development(
    cache: ResultCache,
    stack: LockedStack,
    built: Sequence[FinishedBuild],
    shared: Mapping[str, Bundle],
    distributed: Distributed,
) -> list[Bundle]:
    """Return a bundle for each package that has development files, and those of debug symbols."""
    release, has_script = stack.spec.release, False
    made = {
        name: each["development"] for name, each in distributed.items() if "development" in each
    }
    for key, every in _own_packages(stack).items():
        own = _of(built, every)
        description, extra = "Headers and CMake files.", forwarding_configs(own, shared[key].name)
        if not (recipes := _having(stack, every, "development") or every * bool(extra)):
            continue
        if not (release.extends or release.prefix == "/usr"):
            description += f" Source {release.prefix}/bin/activate to have builds find them."
            # In bin/, which HIP's CMake files require to exist.
            extra |= {} if has_script else {"bin/activate": _activation(release.prefix)}
            has_script = True
        tree = cache.result("trees", _join, release.prefix, staged_parts(own, "development"), extra)
        name, summary = f"{shared[key].name}-dev", f"{shared[key].summary} - development"
        made[key] = Bundle(
            *(name, summary, description, tree, "", shared.get("")),
            *_about(stack, shared[key].name, own, recipes),
            also_requires=_beside(stack, key, shared, made),
        )
    return [*made.values(), *(each["debug"] for each in distributed.values() if "debug" in each)]


def for_target(
    cache: ResultCache,
    stack: LockedStack,
    built: Sequence[FinishedBuild],
    shared: Mapping[str, Bundle],
    target: str,
    databases: Sequence[StagedPart],
) -> list[Bundle]:
    """Return a bundle for each package that has files of the target's, or needs another's."""
    made: dict[str, Bundle] = {}
    for key, every in _own_packages(stack).items():
        own = _of(built, every)
        parts = [*staged_parts(own, "target", target), *(() if key else databases)]
        tree = cache.result("trees", _join, stack.spec.release.prefix, parts, {})
        name, summary = f"{shared[key].name}-{target}", f"{shared[key].summary} - {target}"
        description = f"Device code, tuning data and precompiled kernels for {target}."
        recipes = [each.recipe for each in own if each.target == target] or every
        bundle = Bundle(
            *(name, summary, description, tree, "", shared.get("")),
            *_about(stack, shared[key].name, own, recipes),
            also_requires=_beside(stack, key, shared, made),
        )
        is_excluded = any(stack.spec.exclusion(each, target) for each in every)
        if bundle.has_files or (made.keys() & _needed(stack, key) and not is_excluded):
            made[key] = bundle
    check_side_by_side([*shared.values(), *made.values()])
    return list(made.values())


def for_served(
    cache: ResultCache, target: str, code: str, serving: Sequence[Bundle]
) -> list[Bundle]:
    """Return empty bundles that bring those of the target `code`, which serves this one."""
    tree = cache.result("trees", _join, "/", [], {})
    return [
        replace(
            each,
            name=each.name.removesuffix(code) + target,
            summary=each.summary.removesuffix(code) + target,
            description=f"{target} runs the code of {code}, which this package brings.",
            tree=tree,
            components=(),
            also_requires=(each,),
        )
        for each in serving
    ]


def _own_packages(stack: LockedStack) -> dict[str, list[str]]:
    return {
        key: each for key, each in stack.spec.packages.items() if key not in stack.spec.distributed
    }


def _of(built: Sequence[FinishedBuild], recipes: Sequence[str]) -> list[FinishedBuild]:
    return [each for each in built if each.recipe in recipes]


def _needed(stack: LockedStack, key: str) -> list[str]:
    """Return the keys of the other packages that a package's recipes require."""
    packages = stack.spec.packages
    required = set(stack.spec.closure(packages[key]))
    return [other for other in packages if other != key and required & set(packages[other])]


def _beside(
    stack: LockedStack, key: str, shared: Mapping[str, Bundle], alike: Mapping[str, Bundle]
) -> tuple[Bundle, ...]:
    """Return the shared bundles that a package needs, and those of its own kind."""
    needed = _needed(stack, key)
    return (*(shared[e] for e in (*needed, key) if e), *(alike[e] for e in needed if e in alike))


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


def _having(stack: LockedStack, recipes: Sequence[str], part: Part) -> list[str]:
    return [name for name in recipes if part in stack.spec.recipes[name].files]


def _documents(built: Sequence[FinishedBuild]) -> dict[str, Path]:
    return {b.recipe: b.folder / "common/share/doc" / b.recipe for b in built if b.target is None}


def _about(
    stack: LockedStack, shared: str, built: Sequence[FinishedBuild], names: Sequence[str]
) -> tuple[str, tuple[Component, ...], str]:
    """Return a bundle's licence, components and notice. The bundle `shared` has the texts."""
    recipes = [stack.spec.recipes[name] for name in names]
    folder, documents = f"{stack.spec.release.prefix}/share/doc", _documents(built)
    notice = [
        "Copyright is held by the authors of each component. Their licence texts are in\n"
        f"{folder} of the package {shared}, in a folder for each heading below.\n",
        *(f"== {(documents[r.name] / licences.ORIGINS).read_text('utf-8')}" for r in recipes),
    ]
    if _usual_licences(built):
        where = f"{folder}/{shared}/licenses"
        notice[0] += (
            f"Texts that those name in /usr/share/common-licenses are in\n{where} as well.\n"
        )
    used = tuple(each for recipe in recipes for each in components(stack.lock, recipe))
    return joined_licence(each.license for each in recipes), used, "\n".join(notice)


def _common_licences(base: Tree, package: str, built: Sequence[FinishedBuild]) -> dict[str, str]:
    """Debian's copyright files only point to the usual licences, which other systems lack."""
    texts = {
        name: base.text(f"/usr/share/common-licenses/{name}") for name in _usual_licences(built)
    }
    return {f"share/doc/{package}/licenses/{name}": text for name, text in texts.items() if text}


def _usual_licences(built: Sequence[FinishedBuild]) -> list[str]:
    files = (file for folder in _documents(built).values() for file in folder.glob("*.copyright"))
    pattern = re.compile(rb"common-licenses/([\w.+-]*\w)")
    return sorted({name.decode() for file in files for name in pattern.findall(file.read_bytes())})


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


def _join_and_hash(
    folder: Path, prefix: str, parts: Sequence[StagedPart], extra: Mapping[str, str]
) -> None:
    """Join the parts in files/, and write their digest. One cache entry keeps the two in step."""
    _join(folder / "files", prefix, parts, extra)
    (folder / "digest").write_text(content_digest(folder / "files"))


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
