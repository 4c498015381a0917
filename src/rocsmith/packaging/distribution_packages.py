"""The packages of a recipe that names them as its distribution does."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from debian import copyright as dep5

from rocsmith.engine.cache import ResultCache
from rocsmith.formats.licensing import joined_licence
from rocsmith.formats.tree import Tree, below, lay, remove
from rocsmith.lock.components import components
from rocsmith.lock.stack import LockedStack
from rocsmith.packaging import debug
from rocsmith.packaging.bundle import Bundle, DistributionShape, PackageMetadata
from rocsmith.packaging.deb import paragraph
from rocsmith.packaging.distributions import DEBUG
from rocsmith.results.sections import FinishedBuild
from rocsmith.spec.changelog import read_changelog
from rocsmith.spec.recipe import DistributionPackage
from rocsmith.subjects.installed import BaseRoot
from rocsmith.subjects.sandboxes import Sandboxes

_DEP5 = "https://www.debian.org/doc/packaging-manuals/copyright-format/1.0/"
_HOLDER = re.compile(
    r"^\W*Copyright\W+(?:[Cc]\W+)?(\d{4}.*?)(?:\W*All rights reserved.*)?$", re.MULTILINE
)


def distributed_bundles(
    cache: ResultCache, sandboxes: Sandboxes, stack: LockedStack, built: Sequence[FinishedBuild]
) -> dict[str, dict[str, Bundle]]:
    """Return each such recipe's bundles: "common", and if it has them "debug" and "development"."""
    made: dict[str, dict[str, Bundle]] = {}
    folders = {each.recipe: each.folder for each in built if not each.target}
    for name, own in stack.spec.distributed.items():
        shape, inside = (
            _shape(stack, name, folders),
            [stack.spec.recipes[each] for each in stack.spec.packages[name]],
        )
        needed = [made[each] for each in stack.spec.closure([name]) if each in made]
        tree = cache.result("trees", _below_usr, folders[name] / "common", name)
        tree, symbols = debug.stripped(cache, sandboxes, BaseRoot.of(stack.lock), tree)
        library = replace(
            _bundle(own.common, tree, shape),
            license=joined_licence(each.license for each in inside),
            components=tuple(c for each in reversed(inside) for c in components(stack.lock, each)),
            also_requires=tuple(each["common"] for each in needed),
        )
        made[name] = bundles = {"common": library}
        if any(below(symbols)):
            summary, text = (
                f"debug symbols for {library.name}",
                f"These let a debugger name the functions of {library.name}.",
            )
            about = DistributionPackage(
                name=library.name + DEBUG, summary=summary, description=text
            )
            bundle = _bundle(about, symbols, replace(shape, section="debug", targets=()))
            bundles["debug"] = replace(bundle, license=library.license, also_requires=(library,))
        if own.development:
            tree = cache.result("trees", _below_usr, folders[name] / "development", name)
            bundle = _bundle(own.development, tree, replace(shape, section="libdevel", targets=()))
            others = (each["development"] for each in needed if "development" in each)
            bundles["development"] = replace(
                bundle, license=library.license, also_requires=(library, *others)
            )
    return made


def _bundle(about: DistributionPackage, tree: Path, shape: DistributionShape) -> Bundle:
    own = replace(shape, depends={str(kind): names for kind, names in about.depends.items()})
    return Bundle(
        about.name,
        about.summary,
        about.description,
        tree,
        notice=shape.copyright,
        shape=own,
    )


def _below_usr(folder: Path, part: Path, recipe: str) -> None:
    """The copyright file has the licence texts, and a path with no soname in it would clash."""
    lay(part, folder, "/usr")
    remove(folder / "usr/share/doc" / recipe)
    for each in ("usr/share/doc", "usr/share"):
        if (folder / each).is_dir() and not any((folder / each).iterdir()):
            (folder / each).rmdir()


def _shape(stack: LockedStack, name: str, folders: Mapping[str, Path]) -> DistributionShape:
    recipe, own, project = stack.spec.recipes[name], stack.spec.distributed[name], stack.project
    log, entries = read_changelog(project.path(own.changelog), recipe)
    revision = entries[0].version.rpartition("-")[2]
    metadata = PackageMetadata(
        recipe.version, revision, stack.spec.release.maintainer, own.homepage, {}
    )
    written = own.copyright and project.path(own.copyright).read_text(encoding="utf-8")
    notice = written or _copyright(stack, name, folders)
    return DistributionShape(
        own.source, metadata, log, entries, notice, targets=stack.spec.built_for(name)
    )


def folders_of(stack: LockedStack, name: str) -> dict[tuple[str, str], str]:
    """Map each recipe and source of a source package to its folder there. The first is the top."""
    recipes = [stack.spec.recipes[each] for each in reversed(stack.spec.packages[name])]
    found: dict[tuple[str, str], str] = {}
    for recipe, source in (
        (each.name, source) for each in recipes for source in each.source.folders
    ):
        plain, longer = (re.sub(r"[^a-z0-9]", "-", each) for each in (source, f"{recipe}-{source}"))
        found[recipe, source] = (longer if plain in found.values() else plain) if found else ""
    return found


def _copyright(stack: LockedStack, name: str, folders: Mapping[str, Path]) -> str:
    own = stack.spec.distributed[name]
    header = paragraph({"Format": _DEP5, "Upstream-Name": own.source, "Source": own.homepage})
    file = dep5.Copyright(header.splitlines(keepends=True))
    for (recipe, source), folder in folders_of(stack, name).items():
        found = Tree(folders[recipe]).files(f"common/share/doc/{recipe}")
        texts = [
            path.read_text(errors="replace")
            for each, path in found.items()
            if each.startswith(f"{source}.")
        ]
        text = "\n\n".join(texts).strip() or "The sources have no licence text."
        holders = "\n ".join(dict.fromkeys(_HOLDER.findall(text))) or f"The authors of {source}"
        terms = re.sub(
            r"\b(AND|OR|WITH)\b|[()]",
            lambda m: (m[1] or "").lower(),
            stack.spec.recipes[recipe].license,
        )
        licence = dep5.License(terms, "\n".join(line.rstrip() for line in text.splitlines()))
        file.add_files_paragraph(
            dep5.FilesParagraph.create([posixpath.join(folder, "*")], holders, licence)
        )
    return str(file.dump())
