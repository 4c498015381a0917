"""The licence texts of a recipe's components, and the list of where each came from."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from rocsmith.errors import BuildError
from rocsmith.formats.tree import Tree, make_folders, remove, share
from rocsmith.lock.components import Component
from rocsmith.spec.recipe import Recipe

ORIGINS = "ORIGINS"
NO_TEXT = "none was found"
_USUAL_NAME = re.compile(r"(licen[cs]e|copying|copyright|notice)s?([._-].*)?", re.IGNORECASE)


def add(recipe: Recipe, unpacked: Mapping[Component, Path], found: Path, common: Path) -> None:
    """Fill share/doc/RECIPE. `found` has the patched sources."""
    tree, folder = Tree(found), Tree(common).host(f"share/doc/{recipe.name}")
    make_folders(folder)
    texts = {each: dict(_texts(each, list(unpacked), tree)) for each in unpacked}
    own: dict[str, Path] = {}
    for path in recipe.source.license_files:
        if not tree.host(path).is_file():
            raise BuildError(
                f"The sources of the recipe {recipe.name} have no licence file {path}."
            )
        owner = (texts[each] for each in texts if path.startswith(f"{each.name}/"))
        next(owner, own)[path.replace("/", ".")] = tree.host(path)

    lines = [f"{recipe.name} {recipe.version}", f"Licence: {recipe.license}"]
    lines += [f"Licence texts: {', '.join(own)}"] if own else []
    for each, named in texts.items():
        lines += ["", f"{each.name} {each.version}", f"  From: {each.origin}"]
        lines += [f"  sha256: {each.sha256}", f"  Licence texts: {', '.join(named) or NO_TEXT}"]
    for name, text in (pair for named in (own, *texts.values()) for pair in named.items()):
        remove(folder / name)
        share(text, folder / name)
    remove(folder / ORIGINS)
    (folder / ORIGINS).write_text("\n".join([*lines, ""]), encoding="utf-8")
    (folder / ORIGINS).chmod(0o644)


def without_text(recipe: str, common: Path) -> list[str]:
    """Return the name and version of each component for which `add` found no licence text."""
    entries = Tree(common).text(f"share/doc/{recipe}/{ORIGINS}").split("\n\n")
    return [entry.partition("\n")[0] for entry in entries if entry.rstrip().endswith(NO_TEXT)]


def _texts(own: Component, every: list[Component], tree: Tree) -> Iterator[tuple[str, Path]]:
    if own.kind == "deb":
        # A package may leave its text to another of the same source.
        siblings = (each.name for each in (own, *every) if each.source == own.source)
        paths = (tree.host(f"/usr/share/doc/{name}/copyright") for name in siblings)
        if text := next(filter(Path.is_file, paths), None):
            yield f"{own.name}.copyright", text
        return
    for name in filter(_USUAL_NAME.fullmatch, tree.names(own.name)):
        inside = tree.files(f"{own.name}/{name}") or tree.files(own.name, name)
        yield from ((f"{own.name}.{file}", path) for file, path in inside.items())
