"""Everything that a release ships, for its bill of materials: components and their ELF files."""

import re
from collections.abc import Iterator, Sequence
from email.parser import Parser
from importlib.metadata import version
from pathlib import Path
from zipfile import ZipFile

from rocsmith.build import licences, stage
from rocsmith.engine.cache import ResultCache
from rocsmith.formats.licensing import main_licence
from rocsmith.formats.tree import Tree, is_regular, walk
from rocsmith.lock import wheels
from rocsmith.lock.components import Component, of_package
from rocsmith.lock.model import Lock, Wheels
from rocsmith.lock.stack import LockedStack
from rocsmith.lock.store import Store
from rocsmith.packaging.images.layers import file_layer_name, site_packages
from rocsmith.packaging.images.oci import ImagePlan
from rocsmith.packaging.sbom import Item
from rocsmith.packaging.stack_packages import StackBundles
from rocsmith.spec.recipe import Recipe
from rocsmith.subjects.installed import base_tree
from rocsmith.subjects.sandboxes import Sandboxes

_ELF = b"\x7fELF"
_WHEEL_METADATA = re.compile(r"[^/]+-info/METADATA")


def take(
    cache: ResultCache,
    sandboxes: Sandboxes,
    stack: LockedStack,
    packaged: StackBundles | None,
    plans: Sequence[ImagePlan],
) -> list[Item]:
    """List the recipes and the images, each with its components."""
    items: list[Item] = []
    if packaged:
        items += (_recipe(stack, packaged, recipe) for recipe in stack.spec.recipes.values())
    return items + [_image(cache, sandboxes, stack.lock, plan) for plan in plans]


def _elf_files(top: Path) -> Iterator[str]:
    for path in filter(is_regular, walk(top)):
        with path.open("rb") as file:
            if file.read(len(_ELF)) == _ELF:
                yield str(path.relative_to(top))


def _recipe(stack: LockedStack, packaged: StackBundles, recipe: Recipe) -> Item:
    """List a recipe. A file belongs to the binary package that it came from, or else to this."""
    files: dict[str | None, set[str]] = {}
    builds = [build for build in packaged.built if build.recipe == recipe.name]
    for built in builds:
        owners = stage.owners(built.folder)
        for part in ("common", "development", "target"):
            for place in _elf_files(built.folder / part):
                files.setdefault(owners.get(place), set()).add(
                    f"{stack.spec.release.prefix}/{place}"
                )
    texts = Tree(builds[0].folder / "common/share/doc" / recipe.name)
    used = licences.of_dependencies(builds[0].folder)
    parts = [
        Item.of(
            component,
            licence=used[component.unique_name]
            if component.vendored
            else main_licence(texts.text(f"{component.name}.copyright")),
            files=sorted(files.get(component.name, ())),
            recipe=recipe,
        )
        for component in stack.components(recipe.name)
        if not component.vendored or component.unique_name in used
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
        parts.append(Item.of(of_package("", package), licence=licence, files=files))
    if plan.image.python:
        parts += _wheels(sandboxes.roots.store, lock.wheels[plan.name])
    if plan.image.rocsmith:
        parts.append(Item("application", "rocsmith", version("rocsmith"), licence="MIT"))
    added = (layer.tree for layer in plan.layers if layer.name == file_layer_name(plan.name))
    own = tuple(f"/{path}" for tree in added for path in _elf_files(tree))
    return Item("container", plan.image.repository, plan.tag, files=own, parts=tuple(parts))


def _wheels(store: Store, pinned: Wheels) -> Iterator[Item]:
    for name, path in wheels.fetch(pinned, store).items():
        with ZipFile(path) as wheel:
            members = wheel.namelist()
            about = next(filter(_WHEEL_METADATA.fullmatch, members))
            fields = Parser().parsestr(wheel.read(about).decode(errors="replace"))
            binaries = [member for member in members if wheel.open(member).read(len(_ELF)) == _ELF]
        licence = fields["License-Expression"] or (fields["License"] or "").partition("\n")[0]
        component = Component("", "wheel", fields["Name"], fields["Version"], path.name, name)
        files = [f"{site_packages(pinned)}/{member}" for member in binaries]
        yield Item.of(component, licence=licence, files=files)
