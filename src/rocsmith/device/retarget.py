"""From a code object's IR to a library that the CPU executor can run."""

import json
import re
import signal
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from rocsmith.cache.results import ResultCache
from rocsmith.device import ir
from rocsmith.device.kernels import Kernel
from rocsmith.errors import FREE_SPACE, MachineError
from rocsmith.formats import elf
from rocsmith.roots.sandboxes import Sandboxes

_ALONE = (
    *("-passes=internalize,globaldce,default<O2>", "-internalize-public-api-file=kept"),
    "-strip-debug",
)
_CHECKS = (
    *("-passes=asan<kernel>", "-asan-instrumentation-with-call-threshold=0", "-asan-opt=0"),
    *("-asan-stack=0", "-asan-globals=0", "-asan-kernel-mem-intrinsic-prefix"),
    "-asan-memory-access-callback-prefix=rocsmith_",
)
_OBJECT = ("-O1", "-relocation-model=pic", "-filetype=obj")
_LIBRARY = ("-shared", "-nostdlib", "-Wl,-Bsymbolic")
"""Without libc, so that it needs no newer one than the subject has."""
# How a tool ends when it objects to its input. LLVM can crash on IR that it does not expect.
_OBJECTIONS = {1, *(128 + each for each in (signal.SIGABRT, signal.SIGSEGV, signal.SIGILL))}
_MACHINE_FAULT = re.compile(
    r"No space left|quota exceeded|File too large|Input/output error|IO failure|[Oo]ut of memory"
    r"|Cannot allocate|memory exhausted|bad_alloc|Killed|[Tt]erminated|temporarily unavailable"
)


@dataclass(frozen=True)
class _Bitcode:
    kernel: Kernel
    content: bytes

    def key_material(self) -> object:
        """The bitcode names a temporary folder, so the kernel's machine code stands for it."""
        return self.kernel.key


@dataclass(frozen=True)
class Retargeted:
    library: Path | None
    substitutions: tuple[str, ...] = ()
    reason: str = ""
    """Why there is no library."""


def retarget(
    cache: ResultCache, sandboxes: Sandboxes, kernel: Kernel, code_object: Path
) -> Retargeted:
    """Most kernels are the same IR on many targets once rewritten, and share one library."""
    if not (bitcode := elf.content(code_object, ".llvmbc")):
        return Retargeted(None, reason="it has no IR: it is assembly, or was compiled beforehand")
    # The host can reach these, so they must survive. The one name that varies is left out.
    variables = [
        n for n in elf.exported_objects(code_object) if not re.search(r"^__hip_cuid|\.kd$", n)
    ]
    try:
        rewritten = cache.result(
            "device", _rewrite, cache, sandboxes, _Bitcode(kernel, bitcode), variables
        )
        text = (rewritten / "cpu.ll").read_text()
        library = cache.result("device", _compile, cache, sandboxes, text) / "cpu.so"
    except ir.CannotRunError as error:
        return Retargeted(None, reason=str(error))
    return Retargeted(library, tuple(json.loads((rewritten / "substitutions.json").read_text())))


def _rewrite(
    folder: Path, cache: ResultCache, sandboxes: Sandboxes, code: _Bitcode, variables: list[str]
) -> None:
    with cache.scratch() as work:
        (work / "gpu.bc").write_bytes(code.content)
        (work / "kept").write_text("\n".join([code.kernel.name, *variables]))
        _run(sandboxes, work, "llvm", "opt", *_ALONE, "-S", "gpu.bc", "-o", "gpu.ll")
        rewritten = ir.for_cpu((work / "gpu.ll").read_text(), code.kernel, variables)
    (folder / "cpu.ll").write_text(rewritten.text)
    (folder / "substitutions.json").write_text(json.dumps(rewritten.substitutions))


def _compile(folder: Path, cache: ResultCache, sandboxes: Sandboxes, text: str) -> None:
    with cache.scratch() as work:
        (work / "cpu.ll").write_text(text)
        _run(sandboxes, work, "llvm", "opt", *_CHECKS, "cpu.ll", "-o", "cpu.bc")
        _run(sandboxes, work, "llvm", "llc", *_OBJECT, "cpu.bc")
        _run(sandboxes, work, "device", "gcc", *_LIBRARY, "cpu.o", "-lgcc", "-ocpu.so")
        (work / "cpu.so").rename(folder / "cpu.so")


def _run(sandboxes: Sandboxes, folder: Path, root: str, *command: str) -> None:
    # The program that waits for this kernel holds a job's slot, and lends it.
    sandbox = replace(sandboxes.tool(root), slots=nullcontext()).bind(
        folder, "/work", writable=True
    )
    if root == "llvm":
        sandbox = sandbox.setting({"PATH": sandbox.tree.glob("/usr/lib/llvm-*/bin")[0]})
    done = sandbox.run(command, cwd="/work")
    if done.status == 0:
        return
    if done.status not in _OBJECTIONS or not done.output or _MACHINE_FAULT.search(done.output):
        raise MachineError(
            f"{Path(command[0]).name} was stopped (status {done.status}) while it compiled a "
            f"kernel for the CPU.\n{done.tail}".rstrip(),
            fix=f"The machine may be short of memory or disk. {FREE_SPACE}",
        )
    raise ir.CannotRunError(
        f"it cannot be compiled for the CPU ({done.output.splitlines()[0][:200]})"
    )
