"""Describing the project in a folder: by its build files, and then by its other files and git."""

import os
import re
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from rocsmith.apps.describing import cmake, meson, python
from rocsmith.apps.describing.conventions import CONVENTIONS
from rocsmith.apps.describing.description import Description, Guess
from rocsmith.apps.describing.files import text_of
from rocsmith.apps.describing.spelling import SPELLINGS
from rocsmith.errors import UsageError
from rocsmith.formats.licence_texts import licences_in, spdx_of

_BUILD_FILES = (cmake.FILE, meson.FILE, "pyproject.toml", "setup.py")
_LAST_RESORTS = (
    Guess("name", "app", "the project has no name in Latin letters"),
    Guess("version", "0.0.0", "no build file, VERSION file or git tag has one"),
    Guess("license", "LicenseRef-unknown", "no licence was recognised"),
)


def describe(top: Path) -> Description:
    found = python.describe(top) or _native(top)
    found.offer("name", top.name, "the folder's name")
    for name in CONVENTIONS["version_files"]:
        lines = re.findall(r"(?m)^\s*([^#\s].*)", text_of(top, name) or "")
        found.offer("version", "".join(lines[:1]), name)
    tag = _git(top, "describe", "--tags", "--abbrev=0", "--match=*[0-9]*")
    if version := re.search(r"(?:^|[-_/v])(\d+(?:[._]\d+)+.*|\d+$)", tag):
        found.offer("version", version[1].replace("_", "."), f"the git tag {tag}")
    asks_git = re.search(r"(?i)git\w*\W+describe|versioneer", text_of(top, found.file) or "")
    if asks_git and not found.version_variables:
        found.notes.append(f"{found.file} asks git for a version, and a build has no git history.")
    _offer_licence(found, top)
    _offer_summary(found, top)
    person = f"{_git(top, 'config', 'user.name')} <{_git(top, 'config', 'user.email')}>"
    found.offer("maintainer", person, "git's configuration")
    for key, (guess, _) in chosen_values(found).items():
        if "\N{REPLACEMENT CHARACTER}" in guess.value:
            found.notes.append(f"The {key} {guess.reason} is not UTF-8, so it has lost letters.")
    return found


def chosen_values(found: Description) -> Mapping[str, tuple[Guess, str]]:
    """Return the best value for each key as a recipe spells it, and as the project does."""
    chosen = {}
    for key, spell in SPELLINGS.items():
        for guess in (*found.candidates, *_LAST_RESORTS):
            if guess.key == key and (spelt := spell(guess.value)):
                chosen[key] = Guess(key, spelt, guess.reason), guess.value
                break
    return chosen


def _native(top: Path) -> Description:
    readers = [reader for reader in (cmake, meson) if text_of(top, reader.FILE) is not None]
    described: list[Description] = [reader.describe(top) for reader in readers]
    if projects := [found for found in described if found.declares_project]:
        if projects[1:]:
            projects[0].notes.append(f"It has a {meson.FILE} too, which is not used.")
        return projects[0]
    if described:
        message = f"{top / described[0].file} has no project(), so it is not the top of a project."
    else:
        message = f"{top} has no CMake, Meson or Python project."
    near = sorted({path.parent for name in _BUILD_FILES for path in top.glob(f"*/{name}")})
    near = [folder for folder in top.parents if (folder / cmake.FILE).exists()][-1:] or near
    example = f", such as {near[0]}" if near else ""
    files = f"{', '.join(_BUILD_FILES[:-1])} or {_BUILD_FILES[-1]}"
    raise UsageError(message, fix=f"Name the folder that has the project's {files}{example}.")


def _offer_licence(found: Description, top: Path) -> None:
    pattern = re.compile(CONVENTIONS["licence_files"], re.IGNORECASE)
    paths = [*(path for path in top.iterdir() if pattern.fullmatch(path.name))]
    paths += top.glob("LICENSES/*")
    texts = {os.path.relpath(path, top): text_of(top, path) or "" for path in sorted(paths)}
    named = {name: spdx_of(text) for name, text in texts.items() if text}
    licences = {licence for licence in named.values() if licence}
    if "LGPL-3.0-only" in licences:  # It is a supplement, so it comes with the GPL's text.
        licences.discard("GPL-3.0-only")
    if len(licences) > 1:
        terms = (f"({licence})" if " OR " in licence else licence for licence in sorted(licences))
        origin = f"{', '.join(named)}. If users may choose, write OR"
        found.offer("license", " AND ".join(terms), origin)
    elif licences:
        found.offer("license", licences.pop(), ", ".join(filter(named.get, named)))
    for name, text in texts.items():
        contained = " AND ".join(licences_in(text))
        found.offer("license", contained, f"{name}, which has other terms too. Check it")
    for name, text in texts.items():
        if len(text) < 200:
            found.offer("license", text.strip().partition("\n")[0], name)
    found.offer("license", spdx_of(text_of(top, found.file) or ""), found.file)


def _offer_summary(found: Description, top: Path) -> None:
    """Offer the first paragraph of prose, if it is above the README's second heading."""
    for path in sorted(top.glob("[Rr][Ee][Aa][Dd][Mm][Ee]*")):
        text = re.sub(r"(?s)<!--.*?-->|```.*?```", "", text_of(top, path) or "")
        text = re.sub(r"(?m)^(?:[=~-]{3,}\n)?.+\n[=~-]{3,}$", "# title", text)
        headed = re.split(r"(?m)^#+ .*$", text)
        for paragraph in re.split(r"\n\s*\n", "\n\n".join(headed[:2])):
            prose = re.sub(r"\[([^\]]*)\]\([^)]*\)", r"\1", paragraph).strip("\n")
            prose = re.sub(r"[*`]", "", prose)
            if prose[:1].isalnum() and len(prose.split()) > 1:
                found.offer(
                    "summary", re.split(r"(?<=[A-Za-z)]{2}\.)\s+(?=[A-Z])", prose)[0], path.name
                )


def _git(top: Path, *arguments: str) -> str:
    with suppress(FileNotFoundError):
        done = subprocess.run(["git", *arguments], cwd=top, capture_output=True, check=False)
        return done.stdout.decode(errors="replace").strip()
    return ""
