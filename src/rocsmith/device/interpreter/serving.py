"""What the interpreter needs from outside the sandbox while a program runs: code, and cores."""

import errno
import functools
import os
import socket
import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from rocsmith.cancelling import threads
from rocsmith.device import binaries
from rocsmith.device.execution import Event, Site
from rocsmith.device.interpreter.decoder import REQUEST, Decoder
from rocsmith.device.interpreter.families import Family
from rocsmith.device.interpreter.llvm import Disassembler, Llvm, disassembling
from rocsmith.device.interpreter.micro_ops import handlers_in
from rocsmith.device.kernels import Kernel
from rocsmith.engine.cache import ResultCache
from rocsmith.formats.tree import Tree, is_regular
from rocsmith.subjects.sandboxes import Sandboxes

_PATIENCE_SECONDS = 10
_MOST_DECODERS = 4


@dataclass(frozen=True)
class Interpreters:
    """Serves the runs of one command. They share what has been decoded, and the cores."""

    cache: ResultCache
    sandboxes: Sandboxes
    instruction_set: str = field(default_factory=binaries.best_instruction_set)
    _decoders: dict[Family, Decoder] = field(default_factory=dict, init=False)
    _shares: set[Path] = field(default_factory=set, init=False)
    _lock: threading.Lock = field(default_factory=threading.Lock, init=False)

    def key_material(self) -> None:
        """Neither the host's instruction set nor its cores change a result."""

    @functools.cached_property
    def library(self) -> Path:
        return binaries.interpreter(self.cache, self.sandboxes, self.instruction_set)

    @functools.cached_property
    def llvm(self) -> Llvm:
        """A prebuilt rocsmith uses the LLVM of the distribution that has built it."""
        program = binaries.built(self.cache, self.sandboxes) / binaries.DISASSEMBLER
        if own := binaries.prebuilt_llvm():
            sandbox, (library, programs) = self.sandboxes.sandbox(Tree(Path("/"))), own
        else:
            sandbox = self.sandboxes.tool("llvm")
            library = sandbox.tree.glob("/usr/lib/*/libLLVM.so.*")[0]
            programs = sandbox.tree.glob("/usr/lib/llvm-*/bin")[0]
        # The program that waits for LLVM holds a job's slot, and lends it.
        return Llvm(sandbox.without_slot(), library, programs, program)

    @property
    def obstacle(self) -> str:
        """Why kernels cannot be executed without a download that the user does not expect."""
        store, locked = self.sandboxes.roots.store, self.sandboxes.roots.toolbox.root("llvm")
        if binaries.prebuilt_llvm() or not (store.offline or binaries.prebuilt()):
            return ""
        if all(store.path(package).exists() for package in locked):
            return ""
        return "The interpreter has no LLVM here. `rocsmith fetch --stack toolbox` downloads one."

    def decoder(self, family: Family) -> Decoder:
        """Only the decoders that were used last are kept, as each remembers many instructions."""
        library = self.library
        with self._lock:
            decoder = self._decoders.pop(family, None) or Decoder(handlers_in(library), family)
            self._decoders[family] = decoder
            if len(self._decoders) > max(_MOST_DECODERS, self.sandboxes.pool.jobs):
                del self._decoders[next(iter(self._decoders))]
        return decoder

    @contextmanager
    def serving(self, family: Family, folder: Path) -> Iterator[None]:
        """Answer on the socket `decoder` in a folder. An error is raised after the block."""
        decoder, llvm = self.decoder(family), self.llvm
        with _listening(folder, "decoder") as listener, threads(1) as pool:

            def serve() -> None:
                with listener, disassembling(llvm, family) as disassembler:
                    _answer_all(listener, decoder, disassembler)

            server = pool.submit(serve)
            try:
                yield
            finally:
                with suppress(OSError):
                    listener.shutdown(socket.SHUT_RDWR)
        server.result()

    def site(self, family: Family, trace: Path, kernel: Kernel, event: Event) -> Site:
        """Describe the instruction of an event. `trace` has the code objects with line tables."""
        descriptor, code = bytes.fromhex(event["descriptor"]), bytes.fromhex(event["code"])
        with disassembling(self.llvm, family) as disassembler:
            text, lacks = self.decoder(family).describe(
                event["mode"], descriptor, code, disassembler
            )
        file = trace / f"{kernel.machine_code}.co"
        line = self.llvm.source_line(file, event["offset"]) if is_regular(file) else ""
        return Site(self.llvm.demangled(kernel.name), text, line, lacks)

    @contextmanager
    def sharing_cores(self, file: Path) -> Iterator[None]:
        """Keep in a file the number of threads that a run may use, as other runs start and end."""
        file.touch(0o644)
        with self._lock:
            self._shares.add(file)
            self._divide_cores()
        try:
            yield
        finally:
            with self._lock:
                self._shares.remove(file)
                self._divide_cores()

    def _divide_cores(self) -> None:
        for file in self._shares:
            share = max(1, self.sandboxes.pool.jobs // len(self._shares))
            with file.open("r+b") as stream:
                stream.write(struct.pack("<I", share))


def _listening(folder: Path, name: str) -> socket.socket:
    """A socket's path has at most 107 bytes, so the folder is named by a descriptor."""
    listener = socket.socket(socket.AF_UNIX)
    descriptor = os.open(folder, os.O_PATH)
    try:
        listener.bind(f"/proc/self/fd/{descriptor}/{name}")
    finally:
        os.close(descriptor)
    listener.listen(socket.SOMAXCONN)
    return listener


def _answer_all(listener: socket.socket, decoder: Decoder, disassembler: Disassembler) -> None:
    while True:
        try:
            connection, _ = listener.accept()
        except OSError as error:
            if error.errno == errno.EINVAL:  # The listener has been shut down.
                return
            raise
        answer(connection, decoder, disassembler)


def answer(connection: socket.socket, decoder: Decoder, disassembler: Disassembler) -> None:
    # A program may be killed or stopped while it asks.
    with connection, suppress(ConnectionError, TimeoutError):
        connection.settimeout(_PATIENCE_SECONDS)
        if len(request := connection.recv(REQUEST.size)) == REQUEST.size:
            connection.sendall(decoder.reply(request, disassembler))
