"""A recipe's build as shell text, for the sandbox and for source packages alike."""

import re
import shlex
from collections.abc import Mapping

from rocsmith.spec.recipe import Recipe

# The files of required recipes come before the system's in every search path.
SEARCH = """\
export CMAKE_PREFIX_PATH="$REQUIRED:$REQUIRED/$LIBDIR${GFX:+:$REQUIRED/$LIBDIR/$GFX}"
export PKG_CONFIG_PATH="$REQUIRED/$LIBDIR/pkgconfig:$REQUIRED/share/pkgconfig"
export LIBRARY_PATH="${GFX:+$REQUIRED/$LIBDIR/$GFX:}$REQUIRED/$LIBDIR"
export CPATH="$REQUIRED/include"
export PATH="$REQUIRED/bin:$PATH"
"""
PATCH = ("patch", "-p1", "--batch", "--forward", "--fuzz=0", "--no-backup-if-mismatch")

_CMAKE = {
    "CMAKE_BUILD_TYPE": "Release",
    "CMAKE_INSTALL_PREFIX": "{prefix}",
    "CMAKE_INSTALL_LIBDIR": "{lib}",
    "CMAKE_INSTALL_RPATH_USE_LINK_PATH": "OFF",
    "FETCHCONTENT_FULLY_DISCONNECTED": "ON",
}
_TARGET_OPTIONS = ("GPU_TARGETS", "AMDGPU_TARGETS", "CMAKE_HIP_ARCHITECTURES")
# Each target has a folder of its own, so that several can be installed side by side.
_CMAKE_PER_TARGET = {
    "CMAKE_INSTALL_LIBDIR": "{lib}/{gfx}",
    "CMAKE_INSTALL_BINDIR": "{lib}/{gfx}/bin",
    "CMAKE_INSTALL_RPATH": "$ORIGIN;$ORIGIN/..",
    **dict.fromkeys(_TARGET_OPTIONS, "{gfx}"),
}
_VARIABLES = {
    "{gfx}": '"$GFX"',
    "{lib}": '"$LIBDIR"',
    "{prefix}": '"$PREFIX"',
    "{targets}": '"$gfx_list"',
}


def commands(recipe: Recipe) -> str:
    """Return the script that `sh -eu` runs in the sources."""
    if recipe.build is None:
        return ""
    lines = [SEARCH]
    if cmake := recipe.build.cmake:
        options = _CMAKE | (_CMAKE_PER_TARGET if recipe.per_target else {})
        if recipe.build.all_targets:
            lines.append("gfx_list=$(IFS=' '; set -- $GFX_TARGETS; IFS=';'; echo \"$*\")")
            options |= dict.fromkeys(_TARGET_OPTIONS, "{targets}")
        options |= cmake.options
        source = shlex.quote(f"./{cmake.folder or recipe.source.main_folder}")
        defined = "".join(f" \\\n  {word(f'-D{k}={v}')}" for k, v in options.items())
        lines += [
            f'cmake --no-warn-unused-cli -S {source} -B "$BUILDDIR"{defined}',
            'cmake --build "$BUILDDIR" --parallel "$JOBS"',
            'cmake --install "$BUILDDIR" --prefix /usr\n',
        ]
    return "\n".join([*lines, recipe.build.script])


def word(text: str, unquoted: Mapping[str, str] = _VARIABLES) -> str:
    """Quote text as one shell word, with its placeholders as variables."""
    pieces = re.split(f"({'|'.join(map(re.escape, unquoted))})", text)
    return "".join(unquoted.get(piece) or shlex.quote(piece) for piece in pieces if piece)
