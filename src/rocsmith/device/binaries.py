"""Building the probe and the virtual device with the locked compiler."""

import functools
import re
from collections import defaultdict
from pathlib import Path

from rocsmith import progress
from rocsmith.cache import code_digest, digest, sha256
from rocsmith.errors import BuildError
from rocsmith.formats import elf
from rocsmith.roots.machine import Machine

_SOURCES = Path(__file__).with_name("native")
_NAMES = r"\w+ [\w.]*"
"""A function and its version."""
_GCC = (
    *("gcc", "-std=gnu11", "-O1", "-Wall", "-Werror", "-fPIC", "-fvisibility=hidden"),
    *("-D_GNU_SOURCE", "-D__HIP_PLATFORM_AMD__", "/src/trace.c"),
)


def probe(machine: Machine) -> Path:
    """A folder with the program `probe` and its library `workloads.so`."""

    def make(folder: Path) -> None:
        with progress.step("Build the probe"):
            _compile(machine, folder, "-rdynamic", *_files("program"), "-o", "probe")
            _compile(machine, folder, "-shared", *_files("probe"), "-o", "workloads.so")

    return machine.cached("device", _key(machine), make)


def virtual_runtime(machine: Machine, real: Path) -> Path:
    """A library that can stand in for `real`: it has its soname, functions and symbol versions."""

    def make(folder: Path) -> None:
        soname, exports = elf.dynamic(real).soname or real.name, elf.exported_functions(real)
        if "hipGetDevicePropertiesR0600" not in exports:
            raise BuildError(f"{real.name} is not the HIP runtime of ROCm 6 or later.")
        # Names go into C and a linker script, and they come from the subject.
        exports = {n: v for n, v in exports.items() if re.fullmatch(_NAMES, f"{n} {v or ''}")}
        (folder / "stubs.c").write_text(_stubs(exports))
        (folder / "versions").write_text(_version_script(exports))
        link = ("-Xlinker", f"-soname={soname}", "-Wl,--exclude-libs,ALL,-Bsymbolic,-z,defs")
        versions = ["-Wl,--version-script,versions"] if any(exports.values()) else []
        libraries = ("-l:libmsgpack-c.a", "-l:libzstd.a")
        with progress.step(f"Build the virtual device as {soname}"):
            sources = (*_files("virtual"), "stubs.c")
            _compile(machine, folder, "-shared", *sources, *link, *versions, *libraries, "-ohip.so")

    key = digest(_key(machine), real.name, _content(real, real.stat().st_ctime_ns))
    return machine.cached("device", key, make) / "hip.so"


@functools.lru_cache(maxsize=4)
def _content(library: Path, _changed: int) -> str:
    return sha256(library)


def _key(machine: Machine) -> str:
    code = code_digest("device/native", "device/binaries.py")
    return digest(machine.toolbox.root_digest("device"), code)


def _files(folder: str) -> list[str]:
    return [f"/src/{folder}/{path.name}" for path in sorted((_SOURCES / folder).glob("*.c"))]


def _compile(machine: Machine, folder: Path, *arguments: str) -> None:
    sandbox = machine.tool("device")
    sandbox = sandbox.bind(_SOURCES, "/src").bind(folder, "/out", writable=True)
    sandbox.run([*_GCC, *arguments], cwd="/out").check("Compiling rocsmith's device code")


def _stubs(exports: dict[str, str | None]) -> str:
    """Weak, so that the functions which the device does implement take their place."""
    attributes = '__attribute__((weak, visibility("default")))'
    stubs = (f'{attributes} void {name}(void) {{ unimplemented("{name}"); }}' for name in exports)
    return "\n".join(["_Noreturn void unimplemented(const char *);", *stubs, ""])


def _version_script(exports: dict[str, str | None]) -> str:
    names = defaultdict(list)
    for name, version in exports.items():
        if version:
            names[version].append(name)
    return "".join(f"{version} {{ {'; '.join(names[version])}; }};\n" for version in names)
