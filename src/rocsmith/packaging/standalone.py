"""The script that builds a source package with no rocsmith."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from rocsmith.spec import script
from rocsmith.spec.fields import LIBRARIES
from rocsmith.spec.recipe import Patch, Recipe, Selection
from rocsmith.spec.targets import Target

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


def patch_name(recipe: Recipe, index: int, patch: Patch) -> str:
    stem = "".join(
        c if c.isascii() and c.isalnum() else "-" for c in PurePosixPath(patch.file).stem
    )
    return f"{recipe.name}-{index + 1}-{stem}.patch"


def build_script(
    recipes: Sequence[Recipe],
    targets: Sequence[str],
    known: Sequence[Target],
    native: Mapping[str, Sequence[str]] | None = None,
) -> str:
    """Return build.sh. It installs the last recipe, and builds the others only as dependencies.

    `native` has the commands that gather each recipe's sources from a tree that is patched
    already. Each part is then installed into a folder of its name.
    """
    # A script that spells out Debian's library folder keeps it on every distribution.
    fixed = any(LIBRARIES in script.commands(each) for each in recipes)
    lines = [_START, f"export LIBDIR={LIBRARIES if fixed else f'${{LIBDIR:-{LIBRARIES}}}'}"]
    lines += [f'export GFX_TARGETS="${{GFX_TARGETS:-{" ".join(targets)}}}"']
    if any(each.per_target for each in recipes):
        lines += ["", "variants() {", '    case "$1" in']
        lines += [
            f"    {t.name}) echo {' '.join(t.variants())} ;;" for t in known if t.variants()[1:]
        ]
        lines += ['    *) echo "$1" ;;', "    esac", "}"]
    for recipe in recipes:
        steps = list(_steps(recipe, (native or {}).get(recipe.name), ships=recipe is recipes[-1]))
        if recipe.per_target:
            start = 'GFX_VARIANTS=$(variants "$GFX")', "export GFX GFX_VARIANTS"
            inside = (f"    {step}" for step in (*start, *steps))
            steps = ["for GFX in $GFX_TARGETS; do", *inside, "done", "unset GFX GFX_VARIANTS"]
        lines += ["", *steps]
    return "\n".join(
        [*lines, "", 'cd "$top"', 'rm -rf "$work/found" "$work/src" "$DESTDIR" "$BUILDDIR"', ""]
    )


def _steps(recipe: Recipe, gather: Sequence[str] | None, *, ships: bool) -> Iterator[str]:
    into, left = ('"$out"', {"test", "build"}) if ships else ('"$work/required"', {"test"})
    yield "begin"
    yield from gather or [f'cp -a "$top/{recipe.name}/." .']
    for index, patch in enumerate(() if gather else recipe.source.patches):
        folder = shlex.quote(f"./{patch.folder or recipe.source.main_folder}")
        yield f'{" ".join(script.PATCH)} -d {folder} -i "$kit/{patch_name(recipe, index, patch)}"'
    yield f"build {recipe.name}"
    yield from (f"rm -rf ./{_glob(each.match)}" for each in recipe.files.get("test", ()))
    for part, selections in recipe.files.items():
        folder = f"{into}/{part}" if gather and ships else into
        yield from (_take(each, folder) for each in selections if part not in left)


def _take(selection: Selection, into: str) -> str:
    if selection.under:
        into += shlex.quote(f"/usr/{selection.under}")
    elif PurePosixPath(selection.match).parts[:1] != ("usr",):
        into += "/usr"
    tests = "".join(
        f" ! -path {script.word(f'./{each}', _VARIABLES)}" for each in selection.exclude
    )
    # A wildcard may stand for Debian's library folder, which other distributions lack.
    patterns = dict.fromkeys([selection.match, selection.match.replace("lib/*/", f"{LIBRARIES}/")])
    guard = '[ ! -e "$each" ] && [ ! -L "$each" ] || ' * (selection.optional or len(patterns) > 1)
    globs = " ".join(map(_glob, patterns))
    return f'for each in {globs}; do {guard}take {into} "$each"{tests}; done'


_VARIABLES = {"{gfx}": '"${GFX:-}"', LIBRARIES: '"$LIBDIR"'}


def _glob(pattern: str) -> str:
    return script.word(pattern, _VARIABLES | {each: each for each in ("[!", *"*?[]-")})
