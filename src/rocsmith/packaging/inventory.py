"""Everything that a release ships, with the ELF files that belong to each."""

import re
from collections.abc import Iterator, Sequence
from email.parser import Parser
from importlib.metadata import version
from pathlib import Path
from zipfile import ZipFile

from rocsmith.build import stage
from rocsmith.engine.cache import ResultCache
from rocsmith.formats.licensing import main_licence
from rocsmith.formats.tree import Tree, is_regular, walk
from rocsmith.lock import wheels
from rocsmith.lock.components import Component, components, of_package
from rocsmith.lock.model import Lock, Wheels
from rocsmith.lock.stack import LockedStack
from rocsmith.lock.store import Store
from rocsmith.packaging.images.layers import site_packages
from rocsmith.packaging.images.oci import ImagePlan
from rocsmith.packaging.sbom import Item
from rocsmith.packaging.stack_packages import StackBundles
from rocsmith.spec.recipe import Recipe
from rocsmith.subjects.installed import base_tree
from rocsmith.subjects.sandboxes import Sandboxes

_ELF = b"\x7fELF"


def take(
    cache: ResultCache,
    sandboxes: Sandboxes,
    stack: LockedStack,
    packaged: StackBundles | None,
    plans: Sequence[ImagePlan],
) -> list[Item]:
    """List the recipes and the images, each with its components."""
    recipes = [_recipe(stack, packaged, r) for r in stack.spec.recipes.values()] if packaged else []
    return [*recipes, *(_image(cache, sandboxes, stack.lock, plan) for plan in plans)]


def _elf_files(top: Path) -> Iterator[str]:
    for path in filter(is_regular, walk(top)):
        with path.open("rb") as file:
            if file.read(len(_ELF)) == _ELF:
                yield str(path.relative_to(top))


def _recipe(stack: LockedStack, packaged: StackBundles, recipe: Recipe) -> Item:
    """A file that was built, and not taken from a binary package, is the recipe's own."""
    files: dict[str | None, set[str]] = {}
    builds = [each for each in packaged.built if each.recipe == recipe.name]
    for built in builds:
        owners = stage.owners(built.folder)
        for part in ("common", "development", "target"):
            for place in _elf_files(built.folder / part):
                files.setdefault(owners.get(place), set()).add(
                    f"{stack.spec.release.prefix}/{place}"
                )
    texts = Tree(builds[0].folder / "common/share/doc" / recipe.name)
    parts = [
        Item.of(
            each,
            main_licence(texts.text(f"{each.name}.copyright")),
            sorted(files.get(each.name, ())),
            recipe,
        )
        for each in components(stack.lock, recipe)
    ]
    own = tuple(sorted(files.get(None, ())))
    return Item(
        "library", recipe.name, recipe.version, recipe=recipe, files=own, parts=tuple(parts)
    )


def _image(cache: ResultCache, sandboxes: Sandboxes, lock: Lock, plan: ImagePlan) -> Item:
    root = base_tree(cache, sandboxes, plan.base)
    packages, parts = plan.base.packages, []
    folders = sandboxes.roots.unpacked(packages)
    for package, folder in zip(packages, folders, strict=True):
        files = [root.resolve(path) for path in _elf_files(folder) if root.exists(path)]
        licence = main_licence(root.text(f"/usr/share/doc/{package.name}/copyright"))
        parts.append(Item.of(of_package("", package), licence, files))
    if plan.image.python:
        parts += _wheels(sandboxes.roots.store, lock.wheels[plan.name])
    if plan.image.rocsmith:
        parts.append(Item("application", "rocsmith", version("rocsmith"), licence="MIT"))
    added = (b.tree for b in plan.bundles if b.name == f"{plan.name}-files")
    own = tuple(f"/{path}" for tree in added for path in _elf_files(tree))
    return Item("container", plan.image.repository, plan.tag, files=own, parts=tuple(parts))


def _wheels(store: Store, pinned: Wheels) -> Iterator[Item]:
    for name, path in wheels.fetch(pinned, store).items():
        with ZipFile(path) as wheel:
            about = next(n for n in wheel.namelist() if re.fullmatch(r"[^/]+-info/METADATA", n))
            fields = Parser().parsestr(wheel.read(about).decode(errors="replace"))
            binaries = [n for n in wheel.namelist() if wheel.open(n).read(len(_ELF)) == _ELF]
        named = fields["License-Expression"] or (fields["License"] or "").partition("\n")[0]
        component = Component("", "wheel", fields["Name"], fields["Version"], path.name, name)
        yield Item.of(component, named, [f"{site_packages(pinned)}/{n}" for n in binaries])
