"""Python's build back ends, with pytest. The back end makes a wheel, which is then installed."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from rocsmith.spec.build import Build, Python
from rocsmith.spec.build_systems import cmake, fetch_content, meson, pytest_runner
from rocsmith.spec.shell_words import word

SITE = "lib/python3/dist-packages"
"""Where the packages are installed, below the prefix."""
WHEEL = ".rocsmith-wheel"
"""The folder of $DESTDIR, and of a finished build, that has the back end's wheel."""

FIND_BLAS = """\
for blas in /usr/lib/*/blas /usr/lib/*/lapack /usr/lib/*/openblas-pthread; do
  if [ -d "$blas" ] && [ ! -e "$blas/../libblas.so.3" ]; then
    export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$blas"
  fi
done
"""
"""NumPy finds BLAS by Debian's alternatives, which a root that is only unpacked lacks."""

# An unpacked root has no bytecode, so each start of a back end or of pytest would compile it.
_KEEP_BYTECODE = 'export PYTHONPYCACHEPREFIX="$BUILDDIR/bytecode"\n'
_FOR_CMAKE = (
    "--no-warn-unused-cli",
    f"-C{fetch_content.INITIAL_CACHE}",
    # pybind11 turns this on, and clang, which links HIP, cannot read GCC's LTO objects.
    "-DCMAKE_INTERPROCEDURAL_OPTIMIZATION=OFF",
)
# Other back ends miss an edited header and keep a removed module, so they get a fresh copy.
_CHOOSE_THE_FOLDER = """\
project=$PWD/$folder
backend=$(python3 - "$project/pyproject.toml" <<'END'
import os, re, sys
text = open(sys.argv[1], "rb").read() if os.path.exists(sys.argv[1]) else b""
print(*map(bytes.decode, re.findall(rb"(?m)^[^#\\n]*build-backend\\W+(\\w+)", text)[:1]))
END
)
case $backend in
scikit_build_core) set -- -Cbuild-dir="$BUILDDIR/backend" ;;
mesonpy)
  set -- -Cbuild-dir="$BUILDDIR/backend" -Csetup-args=--wrap-mode=nodownload \\
    -Ccompile-args=-j"$JOBS" ;;
*)
  set --
  rm -rf "$BUILDDIR/sources"
  cp -a . "$BUILDDIR/sources"
  project=$BUILDDIR/sources/$folder
  rm -rf "$project"/build/lib "$project"/build/lib.* "$project"/build/temp.* ;;
esac
"""
# Staging edits the binaries, so RECORD would be wrong. Without it, pip leaves the files alone.
_INSTALL = f"""\
mkdir "$DESTDIR/{WHEEL}"
cp "$BUILDDIR"/wheel/*.whl "$DESTDIR/{WHEEL}"
python3 - "$DESTDIR/usr" "$BUILDDIR"/wheel/*.whl <<'END'
import os, sys
from installer import install, destinations, sources
top, path = sys.argv[1:]
with sources.WheelFile.open(path) as wheel:
    site, headers = top + "/{SITE}", top + "/include/" + wheel.distribution
    folders = dict(purelib=site, platlib=site, scripts=top + "/bin", data=top, headers=headers)
    into = destinations.SchemeDictionaryDestination(folders, sys.executable, "posix")
    install(wheel, into, dict(INSTALLER=b"rocsmith\\n"))
    os.remove(os.path.join(site, wheel.dist_info_dir, "RECORD"))
END"""
_CONFIGURATIONS = ("pyproject.toml", "pytest.ini", ".pytest.ini", "tox.ini", "setup.cfg")
_NAMES_OTHER_TESTS = re.compile(rb"^\s*python_files\b|--doctest-|--pyargs", re.MULTILINE)


@dataclass(frozen=True)
class PythonSystem:
    build: Build
    python: Python

    tools: ClassVar[tuple[str, ...]] = (
        "patchelf",
        "python3-build",
        "python3-dev",
        "python3-installer",
        "python3-pytest",
        "python3-setuptools",
    )
    settings: ClassVar[tuple[str, ...]] = (
        "pyproject.toml",
        "CMakeLists.txt",
        "*.cmake",
        "meson.build",
        "meson.options",
        "meson_options.txt",
    )
    leftovers: ClassVar[tuple[str, ...]] = ()
    suite_name: ClassVar[str] = "pytest"

    def configure(self, folder: str) -> str:
        # The back end configures. CMake and Meson would keep the old default of an option.
        return (
            'rm -f "$BUILDDIR/backend/CMakeCache.txt"'
            f' "$BUILDDIR/backend/meson-private/coredata.dat"\n{fetch_content.SET_UP}'
        )

    def compile(self, folder: str) -> str:
        for_cmake = list(_FOR_CMAKE)
        if self.build.has_target_list:
            for_cmake += (f"-D{name}=$gfx_list" for name in cmake.TARGET_OPTIONS)
        settings = "".join(
            f" \\\n  {word(f'-C{name}={value}')}" for name, value in self.python.options.items()
        )
        make_wheel = (
            '(cd "$BUILDDIR" && unset DESTDIR &&\n'
            "  python3 -m build --wheel --no-isolation --skip-dependency-check"
            f' \\\n  --outdir wheel "$project" "$@"{settings})'
        )
        # Debian's packages stand for `build-system.requires`, which may also name cmake and ninja.
        return (
            f'export CMAKE_ARGS="{" ".join(for_cmake)}${{CMAKE_ARGS:+ $CMAKE_ARGS}}"\n'
            'export CMAKE_BUILD_PARALLEL_LEVEL="$JOBS" MAX_JOBS="$JOBS" PYTHONHASHSEED=0\n'
            f"{_KEEP_BYTECODE}"
            '[ -d "$BUILDDIR/bytecode" ] || python3 -I -X pycache_prefix="$BUILDDIR/bytecode" -c'
            " 'import pytest' 2>/dev/null || true\n"
            f'export PYTHONPATH="$REQUIRED/{SITE}${{PYTHONPATH:+:$PYTHONPATH}}"\n'
            f"folder={shlex.quote(folder)}\n"
            f"{FIND_BLAS}{_CHOOSE_THE_FOLDER}"
            'rm -rf "$BUILDDIR/wheel"\n' + meson.requiring_wraps(make_wheel, "$BUILDDIR/backend")
        )

    def install(self, folder: str) -> str:
        return "\n".join([_INSTALL, fetch_content.RECORD_USE, meson.record_use(folder)])

    def suite(self, folder: str) -> str:
        return in_project(folder, "exec python3 -m pytest")

    def has_suite(self, sources: Path, built: Path) -> bool:
        texts = (path.read_bytes() for name in _CONFIGURATIONS if (path := sources / name).exists())
        has_files = any(map(pytest_runner.is_test, pytest_runner.own_files(sources)))
        return has_files or any(map(_NAMES_OTHER_TESTS.search, texts))


def in_project(folder: str, script: str) -> str:
    """Return a script that runs another in the project's folder, with only the installed modules.

    It starts in $BUILDDIR, like a suite.
    """
    runner = shlex.quote(Path(pytest_runner.__file__).read_text(encoding="utf-8"))
    places = f'{shlex.quote(f"/src/{folder}")} "$INSTALLED/{SITE}" wheel/*.whl'
    return f"{FIND_BLAS}{_KEEP_BYTECODE}exec python3 -I -c {runner} {places} {shlex.quote(script)}"
