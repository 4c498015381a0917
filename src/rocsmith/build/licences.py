"""The licence texts of a recipe's components, and the list of where each came from."""

import json
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from rocsmith.errors import BuildError
from rocsmith.formats.licence_texts import spdx_of
from rocsmith.formats.tree import Tree, make_folders, remove, share
from rocsmith.lock.components import Component
from rocsmith.spec.recipe import Recipe
from rocsmith.spec.source import USED

ORIGINS = "ORIGINS"
NO_TEXT = "none was found"
_LACKING = "no-licence-text.json"
_DEPENDENCIES = "dependencies.json"
_USUAL_NAME = re.compile(r"(licen[cs]e|copying|copyright|notice)s?([._-].*)?", re.IGNORECASE)


def add(recipe: Recipe, sources: Collection[Component], *, found: Path, folder: Path) -> None:
    """Add the licence texts to the staged build in `folder`. `found` has the patched sources."""
    tree = Tree(found)
    sources = [source for source in sources if _is_used(source, tree)]
    lacking = _write_documents(recipe, sources, found, folder / "common")
    (folder / _LACKING).write_text(json.dumps(lacking))
    dependencies = {
        source.unique_name: _licence_in(path for _, path in _texts(source, sources, tree))
        for source in sources
        if source.vendored
    }
    (folder / _DEPENDENCIES).write_text(json.dumps(dependencies))


def of_dependencies(folder: Path) -> dict[str, str]:
    """Map each dependency that a build has used to its licence, or to "" if that is not clear."""
    found: dict[str, str] = json.loads((folder / _DEPENDENCIES).read_text())
    return found


def without_text(folder: Path) -> list[str]:
    """Return the name and version of each component for which `add` found no licence text."""
    lacking: list[str] = json.loads((folder / _LACKING).read_text())
    return lacking


def _is_used(source: Component, tree: Tree) -> bool:
    """Whether a component went into the build. With no record of that, every one may have."""
    if not (source.vendored and tree.exists(USED)):
        return True
    folder = source.vendored.overlays or posixpath.basename(source.vendored.folder)
    return folder in tree.text(USED).splitlines()


def _licence_in(texts: Iterable[Path]) -> str:
    """Return the one licence that some texts have. Of several, either or all might apply."""
    terms = (path for path in texts if not path.name.lower().startswith("notice"))
    found = {spdx_of(path.read_text("utf-8-sig", errors="replace")) or "" for path in terms}
    return found.pop() if len(found) == 1 else ""


def _write_documents(
    recipe: Recipe, sources: Collection[Component], found: Path, common: Path
) -> list[str]:
    """Fill share/doc/RECIPE, and return the components that have no licence text."""
    tree, folder = Tree(found), Tree(common).host(f"share/doc/{recipe.name}")
    make_folders(folder)
    texts = {source: dict(_texts(source, sources, tree)) for source in sources}
    listed = (path for path in recipe.source.files if _is_usual(posixpath.basename(path)))
    own = {path.replace("/", "."): tree.host(path) for path in listed}
    for path in recipe.source.license_files:
        if not tree.host(path).is_file():
            raise BuildError(
                f"The sources of the recipe {recipe.name} have no licence file {path}."
            )
        owner = (texts[source] for source in texts if path.startswith(f"{source.name}/"))
        next(owner, own)[path.replace("/", ".")] = tree.host(path)

    lines = [f"{recipe.name} {recipe.version}", f"Licence: {recipe.license}"]
    if own:
        lines.append(f"Licence texts: {', '.join(own)}")
    for source, named in texts.items():
        lines += ["", f"{source.name} {source.version}", f"  From: {source.origin}"]
        if source.vendored and (licence := _licence_in(named.values())):
            lines.append(f"  Licence: {licence}")
        lines += [f"  sha256: {source.sha256}", f"  Licence texts: {', '.join(named) or NO_TEXT}"]
    for name, text in (pair for named in (own, *texts.values()) for pair in named.items()):
        remove(folder / name)
        share(text, folder / name)
    remove(folder / ORIGINS)
    (folder / ORIGINS).write_text("\n".join([*lines, ""]), encoding="utf-8")
    (folder / ORIGINS).chmod(0o644)
    lacking = (source for source, named in texts.items() if not (named or _is_overlay(source)))
    return [f"{source.name} {source.version}" for source in lacking]


def _is_overlay(source: Component) -> bool:
    return bool(source.vendored and source.vendored.overlays)


def _texts(own: Component, every: Collection[Component], tree: Tree) -> Iterator[tuple[str, Path]]:
    """Yield the name to ship and the path of each licence text of a component."""
    if own.kind == "deb":
        # A package may leave its text to another of the same source.
        siblings = (other.name for other in (own, *every) if other.source == own.source)
        paths = (tree.host(f"/usr/share/doc/{name}/copyright") for name in siblings)
        if text := next(filter(Path.is_file, paths), None):
            yield f"{own.name}.copyright", text
        return
    top = "." if own.kind == "tree" else own.name
    if own.vendored:
        top = own.vendored.folder
    for name in filter(_is_usual, tree.names(top)):
        inside = tree.files(f"{top}/{name}") or tree.files(top, name)
        yield from ((f"{own.unique_name}.{file}", path) for file, path in inside.items())


def _is_usual(name: str) -> bool:
    return bool(_USUAL_NAME.fullmatch(name))
