"""Serving the interpreter in a sandbox from outside: decoded code, and its share of the cores."""

import errno
import functools
import os
import socket
import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from rocsmith.cancelling import threads
from rocsmith.device import binaries
from rocsmith.device.execution import Event, Site, Unawaited
from rocsmith.device.interpreter import counters, usage
from rocsmith.device.interpreter.decoder import REQUEST, Decoder
from rocsmith.device.interpreter.families import Family, family_of
from rocsmith.device.interpreter.llvm import Disassembler, Llvm, disassembling
from rocsmith.device.interpreter.micro_ops import handlers_in
from rocsmith.device.kernels import Kernel
from rocsmith.engine.cache import ResultCache
from rocsmith.errors import MachineError
from rocsmith.formats.tree import Tree, is_regular
from rocsmith.spec.targets import Target
from rocsmith.subjects.sandboxes import Sandboxes

_PATIENCE_SECONDS = 10
_MOST_DECODERS = 4


@dataclass(frozen=True)
class Interpreters:
    """Serves the interpreters of one command's runs, which share decoders and cores."""

    cache: ResultCache
    sandboxes: Sandboxes
    instruction_set: str = field(default_factory=binaries.best_instruction_set)
    _decoders: dict[Family, Decoder] = field(default_factory=dict, init=False)
    _shares: set[Path] = field(default_factory=set, init=False)
    _lock: threading.Lock = field(default_factory=threading.Lock, init=False)

    def key_material(self) -> None:
        """Add nothing to cache keys: the host's instruction set and cores change no result."""

    @functools.cached_property
    def library(self) -> Path:
        return binaries.interpreter(self.cache, self.sandboxes, self.instruction_set)

    @functools.cached_property
    def llvm(self) -> Llvm:
        """The LLVM that disassembles: the host's if rocsmith was prebuilt, or else the locked."""
        program = binaries.built(self.cache, self.sandboxes) / binaries.DISASSEMBLER
        if own := binaries.prebuilt_llvm():
            sandbox, (library, programs) = self.sandboxes.sandbox(Tree(Path("/"))), own
        else:
            sandbox = self.sandboxes.tool("llvm")
            library = sandbox.tree.glob("/usr/lib/*/libLLVM.so.*")[0]
            programs = sandbox.tree.glob("/usr/lib/llvm-*/bin")[0]
        # The program that waits for LLVM already holds a job slot, so LLVM takes none.
        return Llvm(sandbox.without_slot(), library, programs, program)

    @property
    def obstacle(self) -> str:
        """Why kernels cannot be executed, or "". LLVM may be missing where no download is due."""
        store, locked = self.sandboxes.roots.store, self.sandboxes.roots.toolbox.root("llvm")
        try:
            if binaries.prebuilt_llvm() or not (store.offline or binaries.prebuilt()):
                return ""
        except MachineError as error:
            return f"{error.message} {error.fix}"
        if all(store.path(package).exists() for package in locked):
            return ""
        return "The interpreter has no LLVM here. `rocsmith fetch --stack toolbox` downloads one."

    def decoder(self, family: Family) -> Decoder:
        """Return a family's decoder. Only the most recently used are kept, as they are large."""
        library = self.library
        with self._lock:
            decoder = self._decoders.pop(family, None) or Decoder(handlers_in(library), family)
            self._decoders[family] = decoder
            if len(self._decoders) > max(_MOST_DECODERS, self.sandboxes.pool.jobs):
                del self._decoders[next(iter(self._decoders))]
        return decoder

    @contextmanager
    def serving(self, card: Target, address: Path) -> Iterator[None]:
        """Serve a card's decoder on a socket during the block. Its errors are raised after."""
        family = _family_of(card)
        decoder, llvm = self.decoder(family), self.llvm
        with _listening(address) as listener, threads(1) as pool:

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

    def site(self, trace: Path, card: Target, kernel: Kernel, event: Event) -> Site:
        """Describe the instruction that an event is about. `trace` holds its code object."""
        family = _family_of(card)
        descriptor, name = bytes.fromhex(event["descriptor"]), self.llvm.demangled(kernel.name)
        file = trace / f"{kernel.machine_code}.co"
        with disassembling(self.llvm, family) as disassembler:

            def site_at(offset: int, code: str) -> Site:
                text, lacks = self.decoder(family).describe(
                    event["mode"], descriptor, bytes.fromhex(code), disassembler
                )
                line = self.llvm.source_line(file, offset) if is_regular(file) else ""
                return Site(name, text, line, lacks)

            site = site_at(event["offset"], event["code"])
            if "load_code" not in event:
                return site
            offset = event["offset"] + event["load_address"] - event["address"]
            unawaited = Unawaited(
                load=site_at(offset, event["load_code"]),
                register=usage.register_name(event["register"]),
                wait=counters.wait_for(family, event["queue"], event["allowed"]),
            )
        return replace(site, unawaited=unawaited)

    @contextmanager
    def sharing_cores(self, file: Path, *, is_busy: bool) -> Iterator[None]:
        """During the block, keep a run's share of the cores in `file`, as others start and end.

        A run that executes only the runtime's kernels is not busy, and gets one core.
        """
        file.write_bytes(struct.pack("<I", 1))
        file.chmod(0o644)
        if not is_busy:
            yield
            return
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


def _family_of(card: Target) -> Family:
    return family_of(card.name, sramecc=bool(card.as_sold().sramecc))


def _listening(address: Path) -> socket.socket:
    """Listen on a socket. It goes through /proc, as a path has at most 107 bytes."""
    listener = socket.socket(socket.AF_UNIX)
    descriptor = os.open(address.parent, os.O_PATH)
    try:
        listener.bind(f"/proc/self/fd/{descriptor}/{address.name}")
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
    """Answer one request to decode."""
    # A program may be killed or stopped while it asks.
    with connection, suppress(ConnectionError, TimeoutError):
        connection.settimeout(_PATIENCE_SECONDS)
        if len(request := connection.recv(REQUEST.size)) == REQUEST.size:
            connection.sendall(decoder.reply(request, disassembler))
