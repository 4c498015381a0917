"""From a code object's IR to a library that the virtual device can execute."""

import filecmp
import json
from dataclasses import dataclass
from pathlib import Path

from rocsmith.cache import code_digest, digest
from rocsmith.device import ir
from rocsmith.device.kernels import Kernel
from rocsmith.device.virtual import IR
from rocsmith.formats import elf
from rocsmith.roots.machine import Machine

_ALONE = (
    *("-passes=internalize,globaldce,default<O2>", "-internalize-public-api-file=kept"),
    "-strip-debug",
)
_CHECKS = (
    *("-passes=asan<kernel>", "-asan-instrumentation-with-call-threshold=0", "-asan-opt=0"),
    *("-asan-stack=0", "-asan-globals=0", "-asan-kernel-mem-intrinsic-prefix"),
)
_OBJECT = ("-O1", "-relocation-model=pic", "-filetype=obj")
_LIBRARY = ("-shared", "-nostdlib", "-Wl,-Bsymbolic")
"""Without libc, so that it needs no newer one than the subject has."""
_CODE = ("device/retarget.py", "device/ir.py", "device/intrinsics.yaml")


@dataclass(frozen=True)
class Retargeted:
    library: Path | None
    substitutions: tuple[str, ...] = ()
    reason: str = ""
    """Why there is no library."""


def bitcode_of(code_object: Path, compiler_cache: Path | None) -> bytes:
    """That which it holds, or else that which the probe has kept from the compile that made it."""
    kept = compiler_cache.glob(f"{IR}/*.co") if compiler_cache else ()
    same = (each.with_suffix(".bc") for each in kept if filecmp.cmp(each, code_object, False))
    return elf.content(code_object, ".llvmbc") or next(map(Path.read_bytes, same), b"")


def retarget(machine: Machine, kernel: Kernel, bitcode: bytes) -> Retargeted:
    """Most kernels are the same IR on many targets once rewritten, and share one library."""
    if not bitcode:
        return Retargeted(None, reason="it has no IR: it is assembly, or was compiled beforehand")
    (llvm,) = machine.root(machine.toolbox, "llvm").glob("/usr/lib/llvm-*/bin")
    tools = [*map(machine.toolbox.root_digest, ("llvm", "device")), code_digest(*_CODE)]

    def rewrite(folder: Path) -> None:
        with machine.scratch() as work:
            (work / "gpu.bc").write_bytes(bitcode)
            (work / "kept").write_text(kernel.name)
            _run(machine, work, "llvm", f"{llvm}/opt", *_ALONE, "-S", "gpu.bc", "-o", "gpu.ll")
            rewritten = ir.for_cpu((work / "gpu.ll").read_text(), kernel)
        (folder / "cpu.ll").write_text(rewritten.text)
        (folder / "substitutions.json").write_text(json.dumps(rewritten.substitutions))

    def compile_(folder: Path) -> None:
        with machine.scratch() as work:
            (work / "cpu.ll").write_text(text)
            _run(machine, work, "llvm", f"{llvm}/opt", *_CHECKS, "cpu.ll", "-o", "cpu.bc")
            _run(machine, work, "llvm", f"{llvm}/llc", *_OBJECT, "cpu.bc")
            _run(machine, work, "device", "gcc", *_LIBRARY, "cpu.o", "-lgcc", "-ocpu.so")
            (work / "cpu.so").rename(folder / "cpu.so")

    try:
        # The bitcode names a temporary folder, so the machine code stands for it.
        rewritten = machine.cached("device", digest(kernel.key, tools), rewrite)
        text = (rewritten / "cpu.ll").read_text()
        library = machine.cached("device", digest(text, tools), compile_) / "cpu.so"
    except ir.CannotRunError as error:
        return Retargeted(None, reason=str(error))
    return Retargeted(library, tuple(json.loads((rewritten / "substitutions.json").read_text())))


def _run(machine: Machine, folder: Path, root: str, *command: str) -> None:
    sandbox = machine.tool(root).bind(folder, "/work", writable=True)
    if (done := sandbox.run(command, cwd="/work")).status != 0:
        said = " ".join(done.output.splitlines()[:1])[:200]
        raise ir.CannotRunError(f"it cannot be compiled for the CPU ({said})")
