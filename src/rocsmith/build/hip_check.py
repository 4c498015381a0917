"""Making staged binaries warn when they meet another ROCm's HIP runtime. See hip_check.c."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from rocsmith.build.companions import compile_companion, patch
from rocsmith.engine.cache import ResultCache
from rocsmith.formats import elf
from rocsmith.formats.tree import is_regular, walk
from rocsmith.hashing import digest
from rocsmith.spec.fields import LIBRARIES
from rocsmith.subjects.sandbox import Sandbox

_SOURCE = Path(__file__).with_name("hip_check.c")
_RUNTIME = "libamdhip64.so"
_COMPILER = "libhiprtc.so"
"""hiprtc opens the runtime with dlopen, so its NEEDED entries do not show that it uses HIP."""


def add_hip_check(cache: ResultCache, tools: Sandbox, prefix: str, common: Path) -> None:
    """Put the check beside the HIP runtime, if a recipe's common part has one."""
    if runtime := min((common / LIBRARIES).glob(f"{_RUNTIME}.*"), default=None):
        with cache.scratch() as work:
            shutil.copyfile(_SOURCE, work / _SOURCE.name)
            arguments = [_SOURCE.name, f'-DRUNTIME="{runtime.name}"']
            compile_companion(tools, work, arguments, common / LIBRARIES / _soname(prefix))


def load_hip_check(tools: Sandbox, prefix: str, part: Path, available: Sequence[Path]) -> None:
    """Have a part's users of HIP load the check, if one of the `available` prefixes has it."""
    soname = _soname(prefix)
    if not any((folder / LIBRARIES / soname).exists() for folder in available):
        return
    for path in list(walk(part)):
        if is_regular(path) and elf.is_host_binary(path) and _uses_hip(elf.dynamic(path)):
            patch(tools, path, "--add-needed", soname)


def _soname(prefix: str) -> str:
    """Return a name that differs between stacks, so that two in one process each check."""
    return f"librocsmith-hip-check-{digest(prefix)[:8]}.so"


def _uses_hip(binary: elf.Dynamic) -> bool:
    is_part_of_hip = (binary.soname or "").startswith((_RUNTIME, _COMPILER))
    return is_part_of_hip or any(name.startswith(_RUNTIME) for name in binary.needed)
