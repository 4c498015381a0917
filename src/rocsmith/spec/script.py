"""A recipe's build as shell text, for the sandbox and for source packages alike."""

import shlex
from collections.abc import Mapping

from rocsmith.spec.build import Build
from rocsmith.spec.build_systems import system_of
from rocsmith.spec.recipe import Recipe
from rocsmith.spec.shell_words import word

# The files of required recipes come before the system's in every search path.
SEARCH = """\
export CMAKE_PREFIX_PATH="$REQUIRED:$REQUIRED/$LIBDIR${GFX:+:$REQUIRED/$LIBDIR/$GFX}"
[ -z "${ROCM_PATH:-}" ] || CMAKE_PREFIX_PATH="$CMAKE_PREFIX_PATH:$ROCM_PATH"
export PKG_CONFIG_PATH="$REQUIRED/$LIBDIR/pkgconfig:$REQUIRED/share/pkgconfig"
export LIBRARY_PATH="${GFX:+$REQUIRED/$LIBDIR/$GFX:}$REQUIRED/$LIBDIR"
export CPATH="$REQUIRED/include"
export PATH="$REQUIRED/bin:$PATH"
"""
PATCH = ("patch", "-p1", "--batch", "--forward", "--fuzz=0", "--no-backup-if-mismatch")

# A root may have no compiler but ROCm's, under a name that no build system looks for.
_COMPILERS = """\
has() { for tool; do ! command -v "$tool" >/dev/null || return 0; done; return 1; }
has c++ g++ clang++ || ! has hipcc || export CXX="${CXX:-hipcc}"
has cc gcc clang || ! has hipcc || export CC="${CC:-hipcc}"
"""
# Meson, and a rule with an absolute destination, install below the real prefix.
_INTO_USR = """\
if [ "$PREFIX" != /usr ] && [ -d "$DESTDIR$PREFIX" ]; then
  mkdir -p "$DESTDIR/usr" && cp -a "$DESTDIR$PREFIX/." "$DESTDIR/usr" && rm -r "$DESTDIR$PREFIX"
fi
"""


def commands(
    recipe: Recipe,
    *,
    configures: bool = True,
    installs: bool = True,
    search_paths: Mapping[str, str] | None = None,
) -> str:
    """Return the script that `sh -eu` runs in the sources. `search_paths` follow its own."""
    if (build := recipe.build) is None:
        return ""
    added = (f'{name}="${name}":{shlex.quote(path)}' for name, path in (search_paths or {}).items())
    lines = [SEARCH, *added]
    if build.python:
        # The sources have no .git for setuptools-scm to read.
        lines.append(
            f"export SETUPTOOLS_SCM_PRETEND_VERSION={word(recipe.version.replace('~', ''))}"
        )
    lines += _variables(build)
    if system := system_of(build):
        folder = project_folder(recipe)
        if configures:
            lines += [_COMPILERS, system.configure(folder)]
        lines.append(system.compile(folder))
        if installs or build.script:
            lines += [system.install(folder), _INTO_USR]
    return "\n".join([*lines, build.script])


def project_folder(recipe: Recipe) -> str:
    """Return the folder of the sources in which a recipe's build system finds its project."""
    assert recipe.build
    assert recipe.build.system
    return f"./{recipe.build.system.folder or recipe.source.main_folder}"


def _variables(build: Build) -> list[str]:
    """Return the lines that name the targets, and set the recipe's own variables."""
    lines = []
    if build.has_target_list or build.per_target:
        names = "$GFX" if build.per_target else "$GFX_TARGETS"
        lines.append(f"gfx_list=$(IFS=' '; set -- {names}; IFS=';'; echo \"$*\")")
        if build.chosen_targets or build.meson or build.python:
            # hipcc and PyTorch's extensions would otherwise compile for the build machine's cards.
            lines += [
                f"HCC_AMDGPU_TARGET=$(IFS=' '; set -- {names}; IFS=,; echo \"$*\")",
                'export HCC_AMDGPU_TARGET PYTORCH_ROCM_ARCH="$gfx_list"',
            ]
    return lines + [f"export {name}={word(value)}" for name, value in build.environment.items()]
