"""build.sh, the script that builds a source package of any format with no rocsmith."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from rocsmith.lock.stack import LockedStack
from rocsmith.spec import script
from rocsmith.spec.fields import LIBRARIES
from rocsmith.spec.recipe import Recipe, Selection
from rocsmith.spec.shell_words import word
from rocsmith.spec.source import Patch
from rocsmith.spec.targets import Targets

_START = """\
#!/bin/sh
# Run from the top of the sources: sh build.sh FOLDER. The files that ship go into FOLDER/usr.
# Set GFX_TARGETS for other targets, and JOBS for another count of jobs.
set -eu
mkdir -p "$1"
out=$(cd "$1" && pwd) kit=$(cd "$(dirname "$0")" && pwd) top=$PWD work=$PWD/rocsmith-work
export PREFIX=/usr REQUIRED="$work/required/usr" DESTDIR="$work/dest" BUILDDIR="$work/build"
export JOBS="${JOBS:-$(nproc)}"
# Distributions' flags for host code, such as -fcf-protection, are refused for device code.
[ -n "${KEEP_FLAGS:-}" ] || unset CFLAGS CXXFLAGS CPPFLAGS LDFLAGS
rm -rf "$work"
mkdir -p "$REQUIRED/bin"

begin() {
    cd "$top"
    rm -rf "$work/found" "$work/src" "$DESTDIR" "$BUILDDIR"
    mkdir "$work/found" "$DESTDIR" "$BUILDDIR"
    cd "$work/found"
}

build() { # RECIPE
    cp -a . "$work/src"
    (cd "$work/src" && sh -eu "$kit/recipe-$1.sh")
    cp -a "$DESTDIR/." .
}

take() { # FOLDER PATH [TEST OF FIND]...
    folder=$1 path=$2
    shift 2
    mkdir -p "$folder"
    find "./$path" ! -type d "$@" -exec cp -d --preserve=mode --parents -t "$folder" {} +
}
"""
_END = """\
cd "$top"
rm -rf "$work/found" "$work/src" "$DESTDIR" "$BUILDDIR"
"""
_VARIABLES = {"{gfx}": '"${GFX:-}"', LIBRARIES: '"$LIBDIR"'}
_WILDCARDS = {wildcard: wildcard for wildcard in ("[!", "*", "?", "[", "]", "-")}


def patch_names(recipe: Recipe) -> dict[str, Patch]:
    """Return a recipe's patches in order, by their file names in a source package."""
    named = {}
    for number, patch in enumerate(recipe.source.patches, start=1):
        stem = re.sub(r"[^A-Za-z0-9]", "-", PurePosixPath(patch.file).stem)
        named[f"{recipe.name}-{number}-{stem}.patch"] = patch
    return named


def build_kit(
    stack: LockedStack,
    recipes: Sequence[Recipe],
    *,
    targets: Sequence[str],
    prepare: Mapping[str, Sequence[str]],
    split: bool,
) -> dict[str, bytes]:
    """Return build.sh and a script for each recipe, by their file names.

    It installs the last recipe, and builds the others only as dependencies. `prepare` has, for each
    recipe, the commands that put its patched sources into the current folder. With `split`, each
    part of the recipe's files is installed into a folder of its name.
    """
    commands = {recipe.name: script.commands(recipe) for recipe in recipes}
    # A script that spells out Debian's library folder keeps it on every distribution.
    is_fixed = any(LIBRARIES in text for text in commands.values())
    libdir = LIBRARIES if is_fixed else f"${{LIBDIR:-{LIBRARIES}}}"
    lines = [
        _START,
        f"export LIBDIR={libdir}",
        f'export GFX_TARGETS="${{GFX_TARGETS:-{" ".join(targets)}}}"',
    ]
    if any(recipe.per_target for recipe in recipes):
        lines += ["", *_variants_function(stack.project.targets)]
    for recipe in recipes:
        steps = ["begin", *prepare[recipe.name], f"build {recipe.name}"]
        steps += _install(recipe, ships=recipe is recipes[-1], split=split)
        lines += ["", *(_for_each_target(steps) if recipe.per_target else steps)]
    texts = {"build.sh": "\n".join([*lines, "", _END])}
    texts |= {f"recipe-{name}.sh": text for name, text in commands.items()}
    return {name: text.encode() for name, text in texts.items()}


def _variants_function(table: Targets) -> Iterator[str]:
    """Yield a shell function that prints the variants of a target, such as its xnack settings."""
    yield from ("variants() {", '    case "$1" in')
    for name in table.processors:
        variants = table.named(name).variants()
        if len(variants) > 1:
            yield f"    {name}) echo {' '.join(variants)} ;;"
    yield from ('    *) echo "$1" ;;', "    esac", "}")


def _for_each_target(steps: Sequence[str]) -> list[str]:
    body = ['GFX_VARIANTS=$(variants "$GFX")', "export GFX GFX_VARIANTS", *steps]
    indented = (f"    {step}" for step in body)
    return ["for GFX in $GFX_TARGETS; do", *indented, "done", "unset GFX GFX_VARIANTS"]


def _install(recipe: Recipe, *, ships: bool, split: bool) -> Iterator[str]:
    """Yield the commands that copy a recipe's files to the output, or to where builds find them."""
    for selection in recipe.files.get("test", ()):
        yield f"rm -rf ./{_glob(selection.match)}"
    for part, selections in recipe.files.items():
        if part == "test" or (ships and part == "build"):
            continue
        into = '"$work/required"'
        if ships:
            into = f'"$out"/{part}' if split else '"$out"'
        yield from (_take(selection, into) for selection in selections)


def _take(selection: Selection, into: str) -> str:
    if selection.under:
        into += shlex.quote(f"/usr/{selection.under}")
    elif PurePosixPath(selection.match).parts[:1] != ("usr",):
        into += "/usr"
    command = f'take {into} "$match"'
    if not selection.links:
        command += " ! -type l"
    for excluded in selection.exclude:
        command += f" ! -path {word(f'./{excluded}', _VARIABLES)}"
    # A wildcard may stand for Debian's library folder, which other distributions lack.
    patterns = dict.fromkeys([selection.match, selection.match.replace("lib/*/", f"{LIBRARIES}/")])
    if selection.optional or len(patterns) > 1:
        command = f'[ ! -e "$match" ] && [ ! -L "$match" ] || {command}'
    return f"for match in {' '.join(map(_glob, patterns))}; do {command}; done"


def _glob(pattern: str) -> str:
    """Quote a pattern for the shell, but for its wildcards and variables."""
    return word(pattern, _VARIABLES | _WILDCARDS)
