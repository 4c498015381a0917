"""The copyright files of packages, made from the licence texts that the builds staged."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from debian import copyright as dep5

from rocsmith.build import licences
from rocsmith.formats.tree import Tree
from rocsmith.lock.stack import LockedStack
from rocsmith.packaging.deb.control import paragraph
from rocsmith.packaging.upstream_sources import source_folders
from rocsmith.results.sections import FinishedBuild

_DEP5 = "https://www.debian.org/doc/packaging-manuals/copyright-format/1.0/"
_HOLDER = re.compile(
    r"^\W*Copyright\W+(?:[Cc]\W+)?(\d{4}.*?)(?:\W*All rights reserved.*)?$", re.MULTILINE
)
_COMMON_LICENCE = re.compile(rb"common-licenses/([\w.+-]*\w)")


def _documents(built: Sequence[FinishedBuild]) -> Mapping[str, Path]:
    """Return the folder that has each recipe's licence texts."""
    return {
        build.recipe: build.folder / "common/share/doc" / build.recipe
        for build in built
        if build.target is None
    }


def stack_notice(
    built: Sequence[FinishedBuild], recipes: Sequence[str], *, prefix: str, holder: str
) -> str:
    """Say where the recipes' components came from, and that the package `holder` has the texts."""
    folder, documents = f"{prefix}/share/doc", _documents(built)
    opening = (
        "Copyright is held by the authors of each component. Their licence texts are in\n"
        f"{folder} of the package {holder}, in a folder for each heading below.\n"
    )
    if _common_licence_names(built):
        opening += (
            "Texts that those name in /usr/share/common-licenses are in\n"
            f"{folder}/{holder}/licenses as well.\n"
        )
    origins = ((documents[name] / licences.ORIGINS).read_text("utf-8") for name in recipes)
    return "\n".join([opening, *(f"== {origin}" for origin in origins)])


def common_licences(base: Tree, package: str, built: Sequence[FinishedBuild]) -> dict[str, str]:
    """Return copies of the texts in /usr/share/common-licenses that the components refer to.

    Only Debian has that folder. The keys are paths below the prefix.
    """
    return {
        f"share/doc/{package}/licenses/{name}": text
        for name in _common_licence_names(built)
        if (text := base.text(f"/usr/share/common-licenses/{name}"))
    }


def _common_licence_names(built: Sequence[FinishedBuild]) -> list[str]:
    files = (file for folder in _documents(built).values() for file in folder.glob("*.copyright"))
    names = {name for file in files for name in _COMMON_LICENCE.findall(file.read_bytes())}
    return sorted(name.decode() for name in names)


def full_texts(built: Sequence[FinishedBuild], recipes: Sequence[str]) -> bytes:
    """Return one file with the origins of the recipes' components, and all their licence texts."""
    documents, sections = _documents(built), []
    for recipe in recipes:
        files = Tree(documents[recipe]).files("/")
        origins = files.pop(licences.ORIGINS).read_bytes()
        texts = (
            f"\n== {name}\n\n".encode() + file.read_bytes()
            for name, file in files.items()
            if name.encode() in origins
        )
        sections.append(origins + b"".join(texts))
    return b"\n".join(sections)


def dep5_copyright(stack: LockedStack, name: str, built: Sequence[FinishedBuild]) -> str:
    """Return Debian's machine-readable copyright file, with one paragraph for each tarball."""
    own, documents = stack.spec.distributed[name], _documents(built)
    header = paragraph({"Format": _DEP5, "Upstream-Name": own.source, "Source": own.homepage})
    file = dep5.Copyright(header.splitlines(keepends=True))
    for (recipe, source), folder in source_folders(stack, name).items():
        texts = [
            path.read_text(errors="replace")
            for file_name, path in Tree(documents[recipe]).files("/").items()
            if file_name.startswith(f"{source}.")
        ]
        text = "\n\n".join(texts).strip() or "The sources have no licence text."
        holders = "\n ".join(dict.fromkeys(_HOLDER.findall(text))) or f"The authors of {source}"
        terms = stack.spec.recipes[recipe].license
        if source not in stack.spec.recipes[recipe].source.folders:
            staged = next(build.folder for build in built if build.recipe == recipe)
            terms = licences.of_dependencies(staged).get(source) or "other"
        licence = dep5.License(
            _dep5_terms(terms),
            "\n".join(line.rstrip() for line in text.splitlines()),
        )
        file.add_files_paragraph(
            dep5.FilesParagraph.create([posixpath.join(folder, "*")], holders, licence)
        )
    return str(file.dump())


def _dep5_terms(spdx: str) -> str:
    """Respell an SPDX expression for DEP-5, which has lower-case operators and no brackets."""
    return re.sub(r"\b(AND|OR|WITH)\b|[()]", lambda match: (match[1] or "").lower(), spdx)
