"""A subject with a virtual or a real GPU, in which commands run and leave a trace."""

import re
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from rocsmith.cache.results import ResultCache
from rocsmith.device import binaries, executor, gpu, trace, virtual
from rocsmith.device.observed import Trace
from rocsmith.device.retarget import Retargeted
from rocsmith.device.virtual import TOP, Level, VirtualGpu
from rocsmith.errors import FREE_SPACE, MachineError
from rocsmith.execution.pool import Pool
from rocsmith.miopen.paths import database_folder
from rocsmith.process import Finished, Output
from rocsmith.roots.sandbox import Sandbox
from rocsmith.roots.sandboxes import Sandboxes
from rocsmith.roots.subject import Subject
from rocsmith.spec.targets import Target

Device = Literal["virtual", "cpu", "gpu"]

_COMPILED = "/tmp/compiled"
_HOST_CPUS = Path("/sys/devices/system")
_NOT_PRELOADED = re.compile(rf".*(?:\(required by {TOP}/|object '{TOP}/.* cannot be preloaded).*")
_NOT_WRITTEN = re.compile(r"rocsmith: cannot write .*")


@dataclass(frozen=True)
class Testbed:
    """Each method but `run` returns a changed copy."""

    __test__ = False  # pytest would take it for a test by its name.

    cache: ResultCache
    sandboxes: Sandboxes
    subject: Subject
    target: Target
    sandbox: Sandbox
    virtual_gpu: VirtualGpu | None
    """None on a real GPU."""
    forced: Mapping[str, str] = field(default_factory=dict)
    switches: Mapping[str, int] = field(default_factory=dict)
    ir_folder: Path | None = None

    def bind(self, host: Path, inside: str, *, writable: bool = False) -> "Testbed":
        return replace(self, sandbox=self.sandbox.bind(host, inside, writable=writable))

    def setting(self, variables: Mapping[str, str]) -> "Testbed":
        return replace(self, sandbox=self.sandbox.setting(variables))

    def forcing(self, variables: Mapping[str, str]) -> "Testbed":
        """Give the libraries variables that hold even if a program clears its environment."""
        return replace(self, forced={**self.forced, **variables})

    def with_gpu(self, **changes: Any) -> "Testbed":
        """Change fields of the VirtualGpu."""
        assert self.virtual_gpu
        return replace(self, virtual_gpu=replace(self.virtual_gpu, **changes))

    def without_kernel_db(self) -> "Testbed":
        if not self.subject.found_miopen:
            return self
        return replace(self, sandbox=self.sandbox.hiding(database_folder(self.subject), "*.kdb"))

    def with_ir_in(self, folder: Path) -> "Testbed":
        """Let the CPU executor find code objects with their IR in a folder."""
        return replace(self, ir_folder=folder)

    def keeping_ir(self) -> "Testbed":
        """Have the compiler embed its IR, and save each such code object in the IR folder."""
        # A leading # keeps clang from printing each change.
        own = self.sandbox.environment.get("CCC_OVERRIDE_OPTIONS", "#")
        bed = self.setting({"CCC_OVERRIDE_OPTIONS": f"{own} +-Xclang +-fembed-bitcode=all"})
        return replace(bed, switches={**self.switches, "keeps_ir": True})

    def run(
        self,
        command: Sequence[str],
        *,
        timeout: float,
        cwd: str = "/",
        output: Output | None = None,
    ) -> tuple[Finished, Trace]:
        with self.cache.scratch() as scratch:
            sandbox = self._with_folders(scratch)
            with ExitStack() as during:
                made: Mapping[int, Retargeted] = {}
                if self.ir_folder and self.virtual_gpu and self.virtual_gpu.level != Level.RECORD:
                    served = executor.serving(
                        self.cache, self.sandboxes, self.ir_folder, scratch / "kernels"
                    )
                    made = during.enter_context(served)
                done = sandbox.run(command, cwd=cwd, timeout=timeout, output=output)
            self._check_own_parts(done)
            seen = trace.read(scratch / "trace", self.target, sandbox.view, self.subject.served)
        seen.retargeted = made
        return done, seen

    def _with_folders(self, scratch: Path) -> Sandbox:
        for name in ("device", "trace", "kernels"):
            (scratch / name).mkdir()
        virtual.write_device(scratch / "device", self.virtual_gpu, self.switches, self.forced)
        sandbox = self.sandbox.bind(scratch / "device", f"{TOP}/device")
        sandbox = sandbox.bind(scratch / "trace", f"{TOP}/trace", writable=True)
        if self.ir_folder:
            sandbox = sandbox.bind(self.ir_folder, f"{TOP}/code", writable=True)
            sandbox = sandbox.bind(scratch / "kernels", f"{TOP}/kernels")
        if not self.virtual_gpu:
            return sandbox
        sandbox = sandbox.bind(scratch / "device/sys", "/sys")
        if _HOST_CPUS.is_dir():
            sandbox = sandbox.bind(_HOST_CPUS, str(_HOST_CPUS))
        # The library answers when these are opened, but some programs first ask if they exist.
        (placeholder := scratch / "placeholder").touch()
        for path in virtual.DEVICE_FILES:
            sandbox = sandbox.bind(placeholder, path, writable=True)
        return sandbox

    def _check_own_parts(self, done: Finished) -> None:
        if TOP in done.output and (found := _NOT_PRELOADED.search(done.output)):
            raise MachineError(
                f"The virtual GPU does not load in {self.subject.name}: {found[0]}",
                fix="It needs a subject with glibc 2.34 or later. `audit` works on older ones.",
            )
        if found := _NOT_WRITTEN.search(done.output):
            raise MachineError(f"The trace is incomplete. {found[0]}", fix=FREE_SPACE)


@dataclass(frozen=True)
class Testbeds:
    """Makes testbeds, and has the cache and the pool in which tests run."""

    __test__ = False

    cache: ResultCache
    sandboxes: Sandboxes
    pool: Pool

    def virtual(self, subject: Subject, target: Target) -> Testbed:
        virtual.require_card(target)
        return self._testbed(subject, target, VirtualGpu(target))

    def real(self, subject: Subject, target: Target) -> Testbed:
        bed = self._testbed(subject, target, None)
        return replace(bed, sandbox=gpu.with_target(gpu.find(), target.name).show_in(bed.sandbox))

    def on(self, device: Device, subject: Subject, target: Target) -> Testbed:
        return (self.real if device == "gpu" else self.virtual)(subject, target)

    def _testbed(self, subject: Subject, target: Target, device: VirtualGpu | None) -> Testbed:
        listed = self.cache.text_file("ld.so.preload", virtual.preload_list(subject.tree))
        sandbox = self.sandboxes.sandbox(subject.tree).setting(subject.environment)
        own = binaries.built(self.cache, self.sandboxes)
        sandbox = sandbox.adding_to_etc(listed).bind(own, virtual.BINARIES)
        bed = Testbed(self.cache, self.sandboxes, subject, target, sandbox, device)
        if not subject.compiler_cache:
            return bed
        bed = bed.bind(subject.compiler_cache, _COMPILED, writable=True)
        return bed.forcing({"AMD_COMGR_CACHE_DIR": f"{_COMPILED}/comgr"})
