"""Meson. It has no HIP language, so a project compiles its kernels with hipcc."""

import json
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from rocsmith.spec.build import Build, Meson
from rocsmith.spec.shell_words import VARIABLES, definitions
from rocsmith.spec.source import USED

_OPTIONS = {
    "buildtype": "release",
    "prefix": "{prefix}",
    "libdir": "{lib}",
    "wrap_mode": "nodownload",
}
_PER_TARGET = {"libdir": "{lib}/{gfx}", "bindir": "{lib}/{gfx}/bin"}
_WITH_COMMAS = VARIABLES | {"{targets}": '"$HCC_AMDGPU_TARGET"'}
_TESTS = "meson-info/intro-tests.json"


def requiring_wraps(command: str, build_folder: str) -> str:
    """Return a script that runs Meson, and fails even if a subproject that it lacks is optional."""
    return f"""\
failed=
{command} || failed=yes
if grep -s -F -B3 'subproject downloading is disabled' "{build_folder}/meson-logs/meson-log.txt"
then
  echo 'The build needs a subproject that the lock does not pin.'
  echo 'Run `rocsmith lock`, which pins each .wrap file or says why it cannot.'
  exit 1
fi
[ -z "$failed" ]"""


def record_use(folder: str) -> str:
    """Return the script that lists the subprojects that Meson has unpacked."""
    subprojects = shlex.quote(f"{folder}/subprojects")
    return f'[ ! -d {subprojects}/packagecache ] || ls {subprojects} >>"$DESTDIR/{USED}"'


@dataclass(frozen=True)
class MesonSystem:
    build: Build
    meson: Meson

    tools: ClassVar[tuple[str, ...]] = ("meson", "grep")
    settings: ClassVar[tuple[str, ...]] = ("meson.build", "meson.options", "meson_options.txt")
    leftovers: ClassVar[tuple[str, ...]] = ()
    suite_name: ClassVar[str] = "meson"

    def configure(self, folder: str) -> str:
        options = _OPTIONS | (_PER_TARGET if self.build.per_target else {}) | self.meson.options
        setup = f'meson setup "$BUILDDIR" {shlex.quote(folder)}{definitions(options, _WITH_COMMAS)}'
        # Meson would keep the old default of an option. The objects stay.
        return 'rm -f "$BUILDDIR/meson-private/coredata.dat"\n' + requiring_wraps(
            setup, "$BUILDDIR"
        )

    def compile(self, folder: str) -> str:
        return 'ninja -C "$BUILDDIR" -j "$JOBS" all meson-test-prereq'

    def install(self, folder: str) -> str:
        return f'meson install -C "$BUILDDIR" --no-rebuild\n{record_use(folder)}'

    def suite(self, folder: str) -> str:
        # Meson's 30 seconds for a test are meant for a GPU.
        return (
            "status=0\n"
            "meson test --no-rebuild --print-errorlogs --num-processes 1 --timeout-multiplier 0 "
            "|| status=$?\n"
            'cp meson-logs/testlog.junit.xml "$ROCSMITH_OUT/meson.xml"\n'
            "exit $status"
        )

    def has_suite(self, sources: Path, built: Path) -> bool:
        return bool(json.loads((built / _TESTS).read_bytes()))
