"""A subject with a virtual or a real GPU, in which commands run and leave a trace."""

import functools
import re
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from rocsmith.device import binaries, gpu, limits, trace, virtual
from rocsmith.device.interpreter.serving import Interpreters
from rocsmith.device.observed import Trace
from rocsmith.device.virtual import TOP, Level, VirtualGpu
from rocsmith.engine.cache import ResultCache
from rocsmith.engine.pool import Pool
from rocsmith.errors import FREE_SPACE, MachineError
from rocsmith.process import Finished, Output
from rocsmith.results import verdict
from rocsmith.results.verdict import Device
from rocsmith.spec.targets import Target
from rocsmith.subjects.sandbox import Sandbox
from rocsmith.subjects.sandboxes import Sandboxes
from rocsmith.subjects.subject import Subject

_COMPILED = "/tmp/compiled"
_HOST_CPUS = Path("/sys/devices/system")
_NOT_PRELOADED = re.compile(rf".*(?:\(required by {TOP}/|object '{TOP}/.* cannot be preloaded).*")
_NOT_WRITTEN = re.compile(r"rocsmith: cannot write .*")


@dataclass(frozen=True)
class Testbed:
    """A subject's sandbox with a GPU to test. Each method but `run` returns a changed copy."""

    __test__ = False  # pytest would take it for a test by its name.

    cache: ResultCache
    sandboxes: Sandboxes
    interpreters: Interpreters
    subject: Subject
    target: Target
    sandbox: Sandbox
    virtual_gpu: VirtualGpu | None
    """None on a real GPU."""
    forced: Mapping[str, str] = field(default_factory=dict)
    """See `forcing`."""

    @property
    def executes(self) -> bool:
        """Whether the interpreter executes the kernels."""
        return bool(self.virtual_gpu and self.virtual_gpu.level != Level.RECORD)

    @property
    def beside(self) -> tuple[Target, ...]:
        return self.virtual_gpu.beside if self.virtual_gpu else ()

    @property
    def cards(self) -> tuple[Target, ...]:
        """The machine's cards, in the driver's order."""
        return (*self.beside, self.target)

    @property
    def level(self) -> verdict.Level:
        if not self.virtual_gpu:
            return "hardware"
        return "executed" if self.executes else "compiled"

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

    def run(
        self,
        command: Sequence[str],
        *,
        timeout: float,
        cwd: str = "/",
        output: Output | None = None,
    ) -> tuple[Finished, Trace]:
        if self.virtual_gpu:
            limits.check_file_size()
        with self.cache.scratch() as scratch:
            sandbox, locate = self._with_folders(scratch), None
            with ExitStack() as during:
                # The runtime's own kernels that have no shortcut are executed at any level.
                if self.executes or (self.virtual_gpu and not self.interpreters.obstacle):
                    locate = functools.partial(self.interpreters.site, scratch / "trace")
                    sandbox = self._with_interpreter(sandbox, scratch / "device", during)
                done = sandbox.run(command, cwd=cwd, timeout=timeout, output=output)
            self._check_own_parts(done)
            seen = Trace(self.level, self.cards, used_subject=not self.subject.is_watched)
            trace.read(
                scratch / "trace",
                seen,
                files=sandbox.view,
                served=self.subject.served,
                locate=locate,
            )
        if seen.lacked_addresses and (done.status != 0 or seen.unmodelled):
            limits.blame_address_limit("The virtual GPU ran out of addresses.")
        return done, seen

    def _with_interpreter(self, sandbox: Sandbox, device: Path, during: ExitStack) -> Sandbox:
        self.sandboxes.require("llvm")
        for index, card in enumerate(self.cards):
            during.enter_context(self.interpreters.serving(card, device / f"decoder{index}"))
        sandbox = sandbox.bind(self.interpreters.library, f"{TOP}/interpreter.so")
        share = self.interpreters.sharing_cores(device / "cores", is_busy=self.executes)
        return sandbox.while_running(share)

    def _with_folders(self, scratch: Path) -> Sandbox:
        for name in ("device", "trace"):
            (scratch / name).mkdir()
        virtual.write_device(scratch / "device", self.virtual_gpu, self.forced)
        (scratch / "trace/effort").write_bytes(bytes(8))
        if self.subject.is_watched:
            (scratch / "device/own-files").write_bytes(self.subject.own_files)
        sandbox = self.sandbox.bind(scratch / "device", f"{TOP}/device")
        sandbox = sandbox.bind(scratch / "trace", f"{TOP}/trace", writable=True)
        if not self.virtual_gpu:
            return sandbox
        sandbox = sandbox.bind(scratch / "device/sys", "/sys")
        if _HOST_CPUS.is_dir():
            sandbox = sandbox.bind(_HOST_CPUS, str(_HOST_CPUS))
        # The library answers when these are opened, but some programs first ask if they exist.
        (placeholder := scratch / "placeholder").touch()
        for path in self.virtual_gpu.device_files:
            sandbox = sandbox.bind(placeholder, path, writable=True)
        return sandbox

    def _check_own_parts(self, done: Finished) -> None:
        """Raise MachineError if the preloaded library did not load, or wrote no whole trace."""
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
    interpreters: Interpreters
    beside: tuple[Target, ...] = ()
    """The cards that each virtual machine has before the one under test."""

    def behind(self, cards: Sequence[Target]) -> "Testbeds":
        return replace(self, beside=tuple(cards))

    def using(self, *tool_names: str) -> "Testbeds":
        """Return a copy for cached work. "device" builds the virtual GPU, and "llvm" executes."""
        return replace(self, sandboxes=self.sandboxes.using(*tool_names))

    def virtual(self, subject: Subject, target: Target) -> Testbed:
        virtual.require_machine(target, self.beside)
        return self._testbed(subject, target, VirtualGpu(target, self.beside))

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
        bed = Testbed(
            cache=self.cache,
            sandboxes=self.sandboxes,
            interpreters=self.interpreters,
            subject=subject,
            target=target,
            sandbox=sandbox,
            virtual_gpu=device,
        )
        if not subject.compiler_cache:
            return bed
        bed = bed.bind(subject.compiler_cache, _COMPILED, writable=True)
        return bed.forcing({"AMD_COMGR_CACHE_DIR": f"{_COMPILED}/comgr"})
