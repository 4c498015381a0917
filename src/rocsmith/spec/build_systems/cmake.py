"""CMake, with CTest."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from rocsmith.spec.build import Build, CMake
from rocsmith.spec.build_systems import fetch_content
from rocsmith.spec.shell_words import definitions

_OPTIONS = {
    "CMAKE_BUILD_TYPE": "Release",
    "CMAKE_INSTALL_PREFIX": "{prefix}",
    "CMAKE_INSTALL_LIBDIR": "{lib}",
    "CMAKE_INSTALL_RPATH_USE_LINK_PATH": "OFF",
}
TARGET_OPTIONS = ("GPU_TARGETS", "AMDGPU_TARGETS", "CMAKE_HIP_ARCHITECTURES")
# Each target has a folder of its own, so that several can be installed side by side.
_PER_TARGET = {
    "CMAKE_INSTALL_LIBDIR": "{lib}/{gfx}",
    "CMAKE_INSTALL_BINDIR": "{lib}/{gfx}/bin",
    "CMAKE_INSTALL_RPATH": "$ORIGIN;$ORIGIN/..",
    **dict.fromkeys(TARGET_OPTIONS, "{gfx}"),
}
_ADDS_A_TEST = re.compile(rb"^(add_test|include)\(", re.MULTILINE)


@dataclass(frozen=True)
class CMakeSystem:
    build: Build
    cmake: CMake

    tools: ClassVar[tuple[str, ...]] = ()
    settings: ClassVar[tuple[str, ...]] = ("CMakeLists.txt", "*.cmake")
    leftovers: ClassVar[tuple[str, ...]] = ("**/CTestTestfile.cmake",)
    suite_name: ClassVar[str] = "ctest"

    def configure(self, folder: str) -> str:
        options = _OPTIONS | (_PER_TARGET if self.build.per_target else {})
        if self.build.has_target_list:
            options |= dict.fromkeys(TARGET_OPTIONS, "{targets}")
        defined = definitions(options | self.cmake.options)
        if not any(name.startswith("CMAKE_BUILD_RPATH") for name in self.cmake.options):
            # A build may run its programs, as gtest_discover_tests does.
            defined += ' \\\n  -DCMAKE_BUILD_RPATH="$REQUIRED/$LIBDIR"'
        # An earlier cache would keep the old default of an option.
        return (
            'rm -f "$BUILDDIR/CMakeCache.txt"\n'
            f"{fetch_content.SET_UP}\n"
            f'cmake --no-warn-unused-cli -S {shlex.quote(folder)} -B "$BUILDDIR"{defined} \\\n'
            f'  -C "{fetch_content.INITIAL_CACHE}"'
        )

    def compile(self, folder: str) -> str:
        return 'cmake --build "$BUILDDIR" --parallel "$JOBS"'

    def install(self, folder: str) -> str:
        return f'cmake --install "$BUILDDIR" --prefix /usr\n{fetch_content.RECORD_USE}'

    def suite(self, folder: str) -> str:
        # A project that calls enable_testing() only in a folder has no list of tests at its top.
        return (
            'lists() { if [ -e "$1/CTestTestfile.cmake" ]; then echo "$1"; else\n'
            '  for inner in "$1"/*/; do [ ! -d "$inner" ] || [ -L "${inner%/}" ] ||\n'
            '    [ "$inner" = ./_deps/ ] || lists "${inner%/}"; done; fi; }\n'
            "lists . | { status=0; while read -r tests; do\n"
            '  (cd "$tests" && ctest --output-on-failure </dev/null) || status=$?\n'
            "done; exit $status; }"
        )

    def has_suite(self, sources: Path, built: Path) -> bool:
        lists = built.rglob("CTestTestfile.cmake")
        own = (path for path in lists if path.relative_to(built).parts[0] != "_deps")
        return any(_ADDS_A_TEST.search(path.read_bytes()) for path in own)
