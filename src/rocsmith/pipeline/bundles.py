"""From a stack's built recipes to the bundles that are packaged, kernel databases included."""

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from rocsmith.build import licences
from rocsmith.build.conan import Built
from rocsmith.build.inputs import Inputs
from rocsmith.cache import code_digest, digest
from rocsmith.errors import BuildError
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
from rocsmith.ship.bundle import Bundle
from rocsmith.spec.recipe import LIBRARIES, Part, Recipe

Layer = tuple[str, Path]
"""A key, and a folder whose content goes below the prefix."""


def layers(built: Sequence[Built], part: str, target: str | None = None) -> list[Layer]:
    own = [(f"{b.reference} {part}", b.folder / part) for b in built if b.target == target]
    return own if target else [*own, *_from_targets(built, part)]


def _from_targets(built: Sequence[Built], part: str) -> Iterator[Layer]:
    """What builds per target have staged for a shared part. It must not depend on the target."""
    first: dict[str, Built] = {}
    for each in (each for each in built if each.target):
        model = first.setdefault(each.recipe, each)
        if model is each and any((each.folder / part).iterdir()):
            yield f"{each.recipe}/{content_digest(each.folder / part)}", each.folder / part
        elif path := next(differences(model.folder / part, each.folder / part), None):
            raise BuildError(
                f"The recipe {each.recipe} builds one {path} for {model.target}, and another for "
                f"{each.target}.",
                fix=f'Move it from "files.{part}" to "files.target", with {{gfx}} in its path.',
            )


def common_name(inputs: Inputs) -> str:
    return f"rocsmith-{inputs.spec.stack.name}"


def common(inputs: Inputs, built: Sequence[Built]) -> Bundle:
    name, release = common_name(inputs), inputs.spec.release
    tree, key = _tree(inputs, layers(built, "common"), _common_licences(inputs, built))
    description = f"The files that every gfx target shares, under {release.prefix}."
    if _having(inputs, "target"):
        description += f" Install {name}-TARGET, which brings this package, for each GPU."
    about = _about(inputs, built, list(inputs.spec.recipes.values()))
    return Bundle(name, release.summary, description, tree, key, None, *about)


def development(inputs: Inputs, built: Sequence[Built], shared: Bundle) -> list[Bundle]:
    """One bundle, or none if no recipe has development files."""
    if not (recipes := _having(inputs, "development")):
        return []
    prefix = inputs.spec.release.prefix
    description, extra = "Headers and CMake files.", {}
    if not inputs.spec.release.extends:
        description += f" Source {prefix}/bin/activate to have builds find them."
        # In bin/, which HIP's CMake files require to exist.
        extra = {"bin/activate": _activation(prefix)}
    tree, key = _tree(inputs, layers(built, "development"), extra)
    name, summary = f"{shared.name}-dev", f"{shared.summary} - development"
    return [Bundle(name, summary, description, tree, key, shared, *_about(inputs, built, recipes))]


def for_target(
    inputs: Inputs, built: Sequence[Built], shared: Bundle, target: str, databases: Sequence[Layer]
) -> Bundle:
    tree, key = _tree(inputs, [*layers(built, "target", target), *databases])
    name, summary = f"{shared.name}-{target}", f"{shared.summary} - {target}"
    description = f"Device code, tuning data and precompiled kernels for {target}."
    recipes = [inputs.spec.recipes[each.recipe] for each in built if each.target == target]
    about = _about(inputs, built, recipes or list(inputs.spec.recipes.values()))
    return Bundle(name, summary, description, tree, key, shared, *about)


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


def joined_licence(recipes: Iterable[Recipe]) -> str:
    terms = (
        term
        for each in recipes
        for term in (
            [f"({each.license})"] if " OR " in each.license else each.license.split(" AND ")
        )
    )
    return " AND ".join(sorted(set(terms)))


def _having(inputs: Inputs, part: Part) -> list[Recipe]:
    return [recipe for recipe in inputs.spec.recipes.values() if part in recipe.files]


def _documents(built: Sequence[Built]) -> dict[str, Path]:
    return {b.recipe: b.folder / "common/share/doc" / b.recipe for b in built if b.target is None}


def _about(
    inputs: Inputs, built: Sequence[Built], recipes: Sequence[Recipe]
) -> tuple[str, tuple[Component, ...], str]:
    """A bundle's licence, components and notice."""
    folder, documents = f"{inputs.spec.release.prefix}/share/doc", _documents(built)
    notice = [
        "Copyright is held by the authors of each component. Their licence texts are in\n"
        f"{folder}, in a folder for each heading below. Texts that those name in\n"
        f"/usr/share/common-licenses are in {folder}/{common_name(inputs)}/licenses as well.\n",
        *(f"== {(documents[r.name] / licences.ORIGINS).read_text('utf-8')}" for r in recipes),
    ]
    used = tuple(each for recipe in recipes for each in components(inputs.lock, recipe))
    return joined_licence(recipes), used, "\n".join(notice)


def _common_licences(inputs: Inputs, built: Sequence[Built]) -> dict[str, str]:
    """Debian's copyright files only point to the usual licences, which other systems lack."""
    files = (file for folder in _documents(built).values() for file in folder.glob("*.copyright"))
    pattern = re.compile(rb"common-licenses/([\w.+-]*\w)")
    names = {name.decode() for file in files for name in pattern.findall(file.read_bytes())}
    base = inputs.machine.root(inputs.lock, "base")
    texts = {name: base.text(f"/usr/share/common-licenses/{name}") for name in sorted(names)}
    return {f"share/doc/{common_name(inputs)}/licenses/{n}": t for n, t in texts.items() if t}


def _tree(
    inputs: Inputs, parts: Sequence[Layer], extra: Mapping[str, str] | None = None
) -> tuple[Path, str]:
    prefix = inputs.spec.release.prefix

    def make(folder: Path) -> None:
        owners: dict[str, str] = {}
        make_folders(Tree(folder).host(prefix))
        for owner, layer in parts:
            for path in below(layer, folders=False):
                if owners.setdefault(path, owner) != owner:
                    both = " and ".join(each.partition("/")[0] for each in (owners[path], owner))
                    raise BuildError(f"{both} both ship {path}.", fix="Exclude it from one.")
            lay(layer, folder, prefix)
        for name, text in (extra or {}).items():
            make_folders((file := Tree(folder).host(prefix) / name).parent)
            file.unlink(missing_ok=True)
            file.write_text(text, encoding="utf-8")
            file.chmod(0o644)

    key = digest([key for key, _ in parts], prefix, extra, code_digest("pipeline/bundles.py"))
    return inputs.machine.cached("trees", key, make), key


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
