"""LLVM's disassembler, line tables and demangler, each in a sandbox of its own."""

import re
import struct
import subprocess
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from rocsmith.device.interpreter.families import Family
from rocsmith.errors import MachineError
from rocsmith.subjects.sandbox import Sandbox

_TOOLS, _CODE_OBJECT = "/tmp/tools", "/tmp/code-object"
_END_OF_PROGRAM = (0xBF810000, 0xBFB00000)  # s_endpgm, up to gfx10 and from gfx11 on
_VOP3_COMPARISON, _EXEC = 0xD0, 126
_LINE = re.compile(r"^Line info: file '(.*?)', line ([1-9]\d*)", re.MULTILINE)
_CALL = re.compile(r'DW_AT_call_file\s\("(.*)"\)\s+DW_AT_call_line\s\(([1-9]\d*)\)')
_CALLS_SHOWN = 2

Listing = Iterator[tuple[int, str]]
"""(length, text) for each instruction. The length is 0 for bytes that do not decode."""


@dataclass(frozen=True)
class Llvm:
    sandbox: Sandbox
    library: str
    """The path of libLLVM in the sandbox."""
    programs: str
    """The folder of LLVM's programs in the sandbox."""
    disassembler: Path
    """rocsmith's small program that calls the disassembler in libLLVM."""

    def demangled(self, name: str) -> str:
        if not name.startswith("_Z"):
            return name
        done = self.sandbox.run([f"{self.programs}/llvm-cxxfilt", name])
        return done.output.strip() if done.status == 0 else name

    def source_line(self, code_object: Path, offset: int) -> str:
        """Return FILE:LINE for an offset. For inlined code, add the outermost call sites."""
        command = [f"{self.programs}/llvm-dwarfdump", f"--lookup={offset:#x}", "--show-parents"]
        output = self.sandbox.bind(code_object, _CODE_OBJECT).run([*command, _CODE_OBJECT]).output
        calls = list(dict.fromkeys(_CALL.findall(output)))[:_CALLS_SHOWN]
        places = [*_LINE.findall(output), *reversed(calls)]
        return ", called at ".join(f"{Path(file).name}:{line}" for file, line in places)


class Disassembler:
    """LLVM's disassembler, as one process a wave size, started on demand. Not thread-safe."""

    def __init__(self, llvm: Llvm, family: Family, running: ExitStack) -> None:
        self._llvm, self._family, self._running = llvm, family, running
        self._processes: dict[int, subprocess.Popen[bytes]] = {}
        self._unread: Listing = iter(())

    def listing(self, code: bytes, lanes: int) -> Listing:
        """Yield the instructions at the start of `code`, up to one that never falls through."""
        length, text = next(rest := self._ask(code, lanes))
        if not length and code[3] == _VOP3_COMPARISON and self._family.cmpx_has_result:
            # Some versions of LLVM refuse a v_cmpx whose result is not EXEC. Tensile has those.
            length, text = next(self._ask(bytes([_EXEC]) + code[1:8], lanes))
            text = text.replace("exec", f"s[{code[0]}:{code[0] + 1}]", 1)
        yield length, text
        yield from rest

    def _ask(self, code: bytes, lanes: int) -> Listing:
        process = self._processes.get(lanes) or self._start(lanes)
        deque(self._unread, maxlen=0)
        assert process.stdin
        with suppress(BrokenPipeError):
            process.stdin.write(struct.pack("<I", len(code)) + code)
            process.stdin.flush()
        self._unread = _reply_of(process)
        # chain() keeps a caller's `yield from` from closing the generator. The next request must
        # still drain the rest of this reply.
        return chain(self._unread)

    def _start(self, lanes: int) -> subprocess.Popen[bytes]:
        llvm, family = self._llvm, self._family
        features = [f"+wavefrontsize{lanes}"] if family.has_wave32 else []
        features += ["+real-true16"] if family.names_register_halves else []
        sandbox = llvm.sandbox.bind(llvm.disassembler, f"{_TOOLS}/disassembler")
        command = [f"{_TOOLS}/disassembler", llvm.library, family.processor, ",".join(features)]
        self._processes[lanes] = self._running.enter_context(sandbox.started(command))
        ends = (next(self._ask(struct.pack("<I", word), lanes))[1] for word in _END_OF_PROGRAM)
        if "s_endpgm" not in ends:
            raise MachineError(
                f"{llvm.library} cannot disassemble code for {family.processor}.",
                fix="Run `rocsmith prebuild` with a newer LLVM.",
            )
        return self._processes[lanes]


def _reply_of(process: subprocess.Popen[bytes]) -> Listing:
    assert process.stdout
    assert process.stderr
    while (line := process.stdout.readline()) != b"\n":
        if not line:
            raise MachineError(
                f"LLVM's disassembler was stopped. {process.stderr.read(2000).decode()}",
                fix="The machine may be short of memory.",
            )
        length, _, text = line.decode().partition(" ")
        yield int(length), text.strip()


@contextmanager
def disassembling(llvm: Llvm, family: Family) -> Iterator[Disassembler]:
    with ExitStack() as running:
        yield Disassembler(llvm, family, running)
