"""Building the preloaded library, the probe and the interpreter, with gcc or the host's cc."""

import functools
import os
import shlex
import shutil
from pathlib import Path

from rocsmith import process, progress
from rocsmith.engine.cache import ResultCache
from rocsmith.errors import MachineError
from rocsmith.formats import elf
from rocsmith.formats.tree import Tree
from rocsmith.hashing import digest, sha256
from rocsmith.subjects.sandboxes import Sandboxes

LIBRARY, DISASSEMBLER = "librocsmith-gpu.so", "disassembler"
_SOURCES = Path(__file__).with_name("native")
_PREBUILT, _STAMP = Path(__file__).with_name("prebuilt"), "built-from"
_VARIABLES = ("CC", "CPPFLAGS", "CFLAGS", "LDFLAGS")
_NEEDS = (
    "It takes a C compiler, the headers of Linux, HIP and MIOpen, and msgpack-c's static library."
)
_FLAGS = (
    *("-std=gnu11", "-O1", "-fPIC", "-fvisibility=hidden"),
    *("-fno-strict-aliasing", "-D_GNU_SOURCE", "-D__HIP_PLATFORM_AMD__"),
)
# The preloaded library links only libc, so that it loads in any subject's processes.
_SELF_CONTAINED = ("-static-libgcc", "-l:libmsgpack-c.a", "-Wl,--exclude-libs,ALL,-z,defs,-z,now")
_OUTPUTS = {
    LIBRARY: (
        ("event.c", "preload/*.c", "driver/*.c", "observers/*.c"),
        ("-shared", *_SELF_CONTAINED),
    ),
    "workloads.so": (("event.c", "probe/*.c"), ("-shared",)),
    "gemm.so": (("event.c", "probe/probe.c", "probe/buffers.c", "probe/gemm/*.c"), ("-shared",)),
    "self-test.so": (("event.c", "self_test.c"), ("-shared",)),
    "probe": (("main.c",), ()),
    DISASSEMBLER: (("disassembler.c",), ()),
}

INSTRUCTION_SETS = {
    "avx512": ("-march=x86-64-v4", "-mprefer-vector-width=512"),
    "avx2": ("-march=x86-64-v3",),
    "sse2": ("-march=x86-64",),
}
"""The interpreter is built once for each of these. They give the same results."""
_LEVEL_3 = frozenset(("avx2", "bmi1", "bmi2", "f16c", "fma", "abm", "movbe"))
_LEVEL_4 = _LEVEL_3 | {"avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"}
# Floating point must not be contracted into FMAs, and the handlers' loops must be vectorised.
_ARITHMETIC = ("-O3", "-fwrapv", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math")
_INTERPRETERS = {
    f"interpreter-{name}.so": (
        ("event.c", "interpreter/*.c", "interpreter/handlers/*.c"),
        (*_ARITHMETIC, *options, "-shared", "-static-libgcc", "-lm", "-Wl,-z,now"),
    )
    for name, options in INSTRUCTION_SETS.items()
}
_LLVM = "llvm"
"""A file in a prebuilt folder, whose two lines name libLLVM and the folder of LLVM's programs."""
_LLVM_PROGRAM = "llvm-dwarfdump"


def built(cache: ResultCache, sandboxes: Sandboxes) -> Path:
    """Return the folder that has the library, the probe, the self-test and the disassembler."""
    return prebuilt() or cache.result("device", _compile, sandboxes.using("device"), list(_OUTPUTS))


def interpreter(cache: ResultCache, sandboxes: Sandboxes, instruction_set: str) -> Path:
    """Return the interpreter's shared library for one of INSTRUCTION_SETS."""
    name = f"interpreter-{instruction_set}.so"
    folder = prebuilt() or cache.result("device", _compile, sandboxes.using("device"), [name])
    return folder / name


def best_instruction_set() -> str:
    """Return the widest of INSTRUCTION_SETS that this machine's processor has."""
    flags = set(Path("/proc/cpuinfo").read_text().partition("\n\n")[0].split())
    return "avx512" if flags >= _LEVEL_4 else "avx2" if flags >= _LEVEL_3 else "sse2"


def prebuilt_llvm() -> tuple[str, str] | None:
    """Return libLLVM and the folder of LLVM's programs, if `prebuild` has found them."""
    if not ((folder := prebuilt()) and (folder / _LLVM).exists()):
        return None
    library, programs = (folder / _LLVM).read_text().splitlines()
    if not Path(programs, _LLVM_PROGRAM).exists():
        raise MachineError(
            f"rocsmith was prebuilt with the LLVM in {programs}, which is not installed.",
            fix="Install that LLVM, or run `rocsmith prebuild` again.",
        )
    return library, programs


def prebuilt() -> Path | None:
    """Return the folder that `prebuild` has filled, if there is one."""
    named = os.environ.get("ROCSMITH_PREBUILT")
    if not (folder := Path(named).resolve() if named else _PREBUILT).exists() and not named:
        return None
    if Tree(folder).text(_STAMP) != _sources_digest():
        raise MachineError(
            f"{folder} has no virtual GPU that was built from this rocsmith's sources.",
            fix="Run `rocsmith prebuild` again, or remove the folder.",
        )
    return folder


def prebuild(folder: Path | None) -> Path:
    """Build into a folder with the host's compiler, obeying CC, CPPFLAGS, CFLAGS and LDFLAGS."""
    out = (folder or _PREBUILT).resolve()
    compiler, *flags = (shlex.split(os.environ.get(name, "")) for name in _VARIABLES)
    compiler = compiler or ["cc"]
    if not shutil.which(compiler[0]):
        raise MachineError(f'There is no compiler "{compiler[0]}".', fix=_NEEDS)
    out.mkdir(parents=True, exist_ok=True)
    for name in (_STAMP, _LLVM):
        (out / name).unlink(missing_ok=True)
    if llvm := _hosts_llvm():
        (out / _LLVM).write_text("".join(f"{path}\n" for path in llvm))
    with progress.step("Build the virtual GPU"):
        for name in _OUTPUTS | _INTERPRETERS:
            # The library defines open() and the like, so fortified headers must not redefine them.
            own = [*(word for words in flags for word in words), "-U_FORTIFY_SOURCE", "-fno-lto"]
            done = process.run([*compiler, *own, *_arguments(name, str(_SOURCES), str(out))])
            if done.status != 0:
                raise MachineError(f"Compiling the virtual GPU failed:\n{done.tail}", fix=_NEEDS)
    (out / _STAMP).write_text(_sources_digest())
    return out


def _hosts_llvm() -> tuple[Path, Path] | None:
    """Return the host's libLLVM and folder of programs, or None if it has no llvm-config."""
    named = os.environ.get("LLVM_CONFIG")
    if not (config := shutil.which(named or "llvm-config")) and not named:
        return None
    fix = "Set LLVM_CONFIG to the llvm-config of an LLVM that has the AMDGPU target."
    if not config:
        raise MachineError(f'There is no program "{named}".', fix=fix)
    done = process.run([config, "--libdir", "--bindir", "--targets-built"])
    if done.status != 0 or "AMDGPU" not in done.output:
        raise MachineError(f"{config} knows of no AMDGPU target:\n{done.tail}", fix=fix)
    libraries, programs = map(Path, done.output.splitlines()[:2])
    # libLLVM.so is only in the development package, so use the soname that LLVM's programs link.
    program = programs / _LLVM_PROGRAM
    needed = elf.dynamic(program).needed if program.exists() else ()
    if not (soname := next((name for name in needed if name.startswith("libLLVM")), None)):
        raise MachineError(f"{programs} has no {_LLVM_PROGRAM} that uses libLLVM.", fix=fix)
    return libraries / soname if (libraries / soname).exists() else Path(soname), programs


@functools.cache
def _sources_digest() -> str:
    return digest({str(p.relative_to(_SOURCES)): sha256(p) for p in _SOURCES.rglob("*.[ch]")})


def _arguments(name: str, sources: str, out: str) -> list[str]:
    patterns, options = (_OUTPUTS | _INTERPRETERS)[name]
    paths = (path for pattern in patterns for path in sorted(_SOURCES.glob(pattern)))
    files = [f"{sources}/{path.relative_to(_SOURCES)}" for path in paths]
    return [*_FLAGS, *files, *options, "-o", f"{out}/{name}"]


def _compile(folder: Path, sandboxes: Sandboxes, names: list[str]) -> None:
    sandbox = sandboxes.tool("device").bind(_SOURCES, "/src").bind(folder, "/out", writable=True)

    def link(name: str) -> None:
        done = sandbox.run(["gcc", "-Wall", "-Werror", *_arguments(name, "/src", "/out")])
        done.check("Compiling the virtual GPU")

    with progress.step("Build the virtual GPU"):
        sandboxes.pool.map(link, names)
