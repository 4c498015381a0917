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

_CHECKS = (
    *("-passes=asan<kernel>", "-asan-instrumentation-with-call-threshold=0", "-asan-opt=0"),
    *("-asan-stack=0", "-asan-globals=0", "-asan-kernel-mem-intrinsic-prefix"),
)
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
    if not bitcode:
        return Retargeted(None, reason="it has no IR: it is assembly, or was compiled beforehand")

    def make(folder: Path) -> None:
        with machine.scratch() as scratch:
            (scratch / "gpu.bc").write_bytes(bitcode)
            substitutions = _compile(machine, kernel, scratch)
            (scratch / "cpu.so").rename(folder / "cpu.so")
        (folder / "substitutions.json").write_text(json.dumps(substitutions))

    # The bitcode names a temporary folder, so the machine code stands for it.
    tools = [machine.toolbox.root_digest(root) for root in ("llvm", "device")]
    try:
        folder = machine.cached("device", digest(kernel.key, tools, code_digest(*_CODE)), make)
    except ir.CannotRunError as error:
        return Retargeted(None, reason=str(error))
    substitutions = json.loads((folder / "substitutions.json").read_text())
    return Retargeted(folder / "cpu.so", tuple(substitutions))


def _compile(machine: Machine, kernel: Kernel, folder: Path) -> tuple[str, ...]:
    def run(root: str, *command: str) -> None:
        sandbox = machine.tool(root).bind(folder, "/work", writable=True)
        if (done := sandbox.run(command, cwd="/work")).status != 0:
            said = " ".join(done.output.splitlines()[:1])[:200]
            raise ir.CannotRunError(f"it cannot be compiled for the CPU ({said})")

    (llvm,) = machine.root(machine.toolbox, "llvm").glob("/usr/lib/llvm-*/bin")
    (folder / "kept").write_text(kernel.name)
    alone = ("-passes=internalize,globaldce,default<O2>", "-internalize-public-api-file=kept")
    run("llvm", f"{llvm}/opt", *alone, "-strip-debug", "-S", "gpu.bc", "-o", "gpu.ll")
    rewritten = ir.for_cpu((folder / "gpu.ll").read_text(), kernel)
    (folder / "cpu.ll").write_text(rewritten.text)
    run("llvm", f"{llvm}/opt", *_CHECKS, "cpu.ll", "-o", "cpu.bc")
    run("llvm", f"{llvm}/llc", "-O1", "-relocation-model=pic", "-filetype=obj", "cpu.bc")
    # Without libc, so that it needs no newer one than the subject has.
    run("device", "gcc", "-shared", "-nostdlib", "-Wl,-Bsymbolic", "cpu.o", "-lgcc", "-ocpu.so")
    return rewritten.substitutions
