"""Everything that a release ships, with the ELF files that belong to each."""

import re
from collections.abc import Iterator, Sequence
from email.parser import Parser
from importlib.metadata import version
from pathlib import Path
from zipfile import ZipFile

from rocsmith.build import stage
from rocsmith.build.inputs import Inputs
from rocsmith.formats.tree import Tree, is_regular, walk
from rocsmith.lock import wheels
from rocsmith.lock.components import Component, components, of_package
from rocsmith.pipeline.additions import site_packages
from rocsmith.pipeline.stack import Packaged
from rocsmith.roots.installed import base_root
from rocsmith.ship.oci import Picture
from rocsmith.ship.sbom import Item
from rocsmith.spec.recipe import Recipe

_ELF = b"\x7fELF"


def take(inputs: Inputs, packaged: Packaged | None, pictures: Sequence[Picture]) -> list[Item]:
    """The recipes and the images, each with what it is made from."""
    recipes = (
        [_recipe(inputs, packaged, r) for r in inputs.spec.recipes.values()] if packaged else []
    )
    return [*recipes, *(_image(inputs, picture) for picture in pictures)]


def _elf_files(top: Path) -> Iterator[str]:
    for path in filter(is_regular, walk(top)):
        with path.open("rb") as file:
            if file.read(len(_ELF)) == _ELF:
                yield str(path.relative_to(top))


def _recipe(inputs: Inputs, packaged: Packaged, recipe: Recipe) -> Item:
    """A file that was built, and not taken from a binary package, is the recipe's own."""
    files: dict[str | None, set[str]] = {}
    builds = [each for each in packaged.built if each.recipe == recipe.name]
    for built in builds:
        owners = stage.owners(built.folder)
        for part in ("common", "development", "target"):
            for place in _elf_files(built.folder / part):
                files.setdefault(owners.get(place), set()).add(
                    f"{inputs.spec.release.prefix}/{place}"
                )
    texts = Tree(builds[0].folder / "common/share/doc" / recipe.name)
    parts = [
        Item.of(
            each,
            _main_licence(texts.text(f"{each.name}.copyright")),
            sorted(files.get(each.name, ())),
            recipe,
        )
        for each in components(inputs.lock, recipe)
    ]
    own = tuple(sorted(files.get(None, ())))
    return Item(
        "library", recipe.name, recipe.version, recipe=recipe, files=own, parts=tuple(parts)
    )


def _image(inputs: Inputs, picture: Picture) -> Item:
    root = base_root(inputs.machine, inputs.lock, picture.root)
    packages, parts = inputs.lock.root(picture.root), []
    folders = inputs.machine.unpacked(inputs.lock, packages)
    for package, folder in zip(packages, folders, strict=True):
        files = [root.resolve(path) for path in _elf_files(folder) if root.exists(path)]
        licence = _main_licence(root.text(f"/usr/share/doc/{package.name}/copyright"))
        parts.append(Item.of(of_package("", package), licence, files))
    if picture.image.python:
        parts += _wheels(inputs, picture.name)
    if picture.image.rocsmith:
        parts.append(Item("application", "rocsmith", version("rocsmith"), licence="MIT"))
    added = (b.tree for b in picture.bundles if b.name == f"{picture.name}-files")
    own = tuple(f"/{path}" for tree in added for path in _elf_files(tree))
    return Item("container", picture.image.repository, picture.tag, files=own, parts=tuple(parts))


def _wheels(inputs: Inputs, image: str) -> Iterator[Item]:
    for name, path in wheels.fetch(inputs.lock.wheels[image], inputs.machine.store).items():
        with ZipFile(path) as wheel:
            about = next(n for n in wheel.namelist() if re.fullmatch(r"[^/]+-info/METADATA", n))
            fields = Parser().parsestr(wheel.read(about).decode(errors="replace"))
            binaries = [n for n in wheel.namelist() if wheel.open(n).read(len(_ELF)) == _ELF]
        named = fields["License-Expression"] or (fields["License"] or "").partition("\n")[0]
        component = Component("", "wheel", fields["Name"], fields["Version"], path.name, name)
        yield Item.of(component, named, [f"{site_packages(inputs, image)}/{n}" for n in binaries])


def _main_licence(copyright_file: str) -> str:
    """What a machine-readable Debian copyright file says of the files that it does not list."""
    for paragraph in re.split(r"\n\s*\n", copyright_file):
        if re.search(r"^Files:\s+\*\s*$", paragraph, re.M):
            return "".join(re.findall(r"^License: *(.*)$", paragraph, re.M)[:1]).strip()
    return ""
