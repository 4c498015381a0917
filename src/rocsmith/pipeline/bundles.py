"""From a stack's built recipes to the bundles that are packaged, kernel databases included."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from rocsmith.build.conan import Built
from rocsmith.build.inputs import Inputs
from rocsmith.cache import code_digest, digest
from rocsmith.errors import BuildError
from rocsmith.formats.tree import Tree, is_folder, lay, make_folders, walk
from rocsmith.ship.bundle import Bundle
from rocsmith.spec.recipe import LIBRARIES

Layer = tuple[str, Path]
"""A key, and a folder whose content goes below the prefix."""


def layers(built: Iterable[Built], part: str, target: str | None = None) -> list[Layer]:
    return [(f"{b.reference} {part}", b.folder / part) for b in built if b.target == target]


def common(inputs: Inputs, built: Sequence[Built]) -> Bundle:
    name, release = f"rocsmith-{inputs.spec.stack.name}", inputs.spec.release
    tree, key = _tree(inputs, layers(built, "common"))
    description = f"The files that every gfx target shares, under {release.prefix}."
    if any("target" in recipe.files for recipe in inputs.spec.recipes.values()):
        description += f" Install {name}-TARGET, which brings this package, for each GPU."
    return Bundle(name, release.summary, description, tree, key)


def development(inputs: Inputs, built: Sequence[Built], shared: Bundle) -> list[Bundle]:
    """One bundle, or none if no recipe has development files."""
    if not any("development" in recipe.files for recipe in inputs.spec.recipes.values()):
        return []
    prefix = inputs.spec.release.prefix
    description, extra = "Headers and CMake files.", {}
    if not inputs.spec.release.extends:
        description += f" Source {prefix}/bin/activate to have builds find them."
        # In bin/, which HIP's CMake files require to exist.
        extra = {"bin/activate": _activation(prefix)}
    tree, key = _tree(inputs, layers(built, "development"), extra)
    summary = f"{shared.summary} - development"
    return [Bundle(f"{shared.name}-dev", summary, description, tree, key, shared)]


def for_target(
    inputs: Inputs, built: Sequence[Built], shared: Bundle, target: str, databases: Sequence[Layer]
) -> Bundle:
    tree, key = _tree(inputs, [*layers(built, "target", target), *databases])
    description = f"Device code, tuning data and precompiled kernels for {target}."
    return Bundle(
        f"{shared.name}-{target}", f"{shared.summary} - {target}", description, tree, key, shared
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


def _tree(
    inputs: Inputs, parts: Sequence[Layer], extra: Mapping[str, str] | None = None
) -> tuple[Path, str]:
    prefix = inputs.spec.release.prefix

    def make(folder: Path) -> None:
        owners: dict[Path, str] = {}
        make_folders(Tree(folder).host(prefix))
        for owner, layer in parts:
            for path in (p.relative_to(layer) for p in walk(layer) if not is_folder(p)):
                if owners.setdefault(path, owner) != owner:
                    both = " and ".join(each.partition("/")[0] for each in (owners[path], owner))
                    raise BuildError(f"{both} both ship {path}.", fix="Exclude it from one.")
            lay(layer, folder, prefix)
        for name, text in (extra or {}).items():
            make_folders((file := Tree(folder).host(prefix) / name).parent)
            file.unlink(missing_ok=True)
            file.write_text(text)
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
