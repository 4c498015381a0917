"""Answering the interpreter's requests for code.

A request has a wave's mode, its kernel's descriptor, and the bytes from where the wave has got to.
The reply has its own size, and then the instructions that follow one another from there: for each,
its length, the number of its micro-ops, and those.
"""

import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from rocsmith.device.interpreter import descriptors, modes
from rocsmith.device.interpreter.descriptors import Descriptor
from rocsmith.device.interpreter.families import Family
from rocsmith.device.interpreter.llvm import Disassembler
from rocsmith.device.interpreter.lowering import Lowered, Lowering
from rocsmith.device.interpreter.micro_ops import OP_SIZE, Handler

_WINDOW, _LONGEST_INSTRUCTION = 512, 20
REQUEST = struct.Struct(f"<I{descriptors.SIZE}s{_WINDOW}s")
_HEADER = struct.Struct("<2I")
_MOST_REMEMBERED = 200_000


@dataclass(frozen=True)
class Decoder:
    """Most instructions occur in many kernels, so each is lowered once and remembered."""

    handlers: Mapping[str, Handler]
    family: Family
    _remembered: dict[tuple[int, int], dict[bytes, Lowered]] = field(default_factory=dict)

    def reply(self, request: bytes, disassembler: Disassembler) -> bytes:
        mode, content, code = REQUEST.unpack(request)
        descriptor = Descriptor.parse(content)
        lowering = Lowering(self.handlers, self.family, descriptor.lanes, mode)
        if mode == modes.STARTING:
            descriptors.lower_start(out := lowering.emitter(), descriptor)
            run = [(0, Lowered(out.ops()))]
        else:
            run = [
                *self._run(lowering, descriptor, code, disassembler),
                (0, lowering.only("go_on")),
            ]
        body = b"".join(
            _HEADER.pack(length, len(lowered.ops) // OP_SIZE) + lowered.ops
            for length, lowered in run
        )
        return struct.pack("<I", len(body)) + body

    def describe(
        self, mode: int, content: bytes, code: bytes, disassembler: Disassembler
    ) -> tuple[str, str]:
        """Return the text of the first instruction in `code`, and what is not modelled of it."""
        descriptor = Descriptor.parse(content)
        length, text = disassembler.listing(code, descriptor.lanes)[0]
        if not length:
            return f".long {int.from_bytes(code[:4], 'little'):#010x}", ""
        lowering = Lowering(self.handlers, self.family, descriptor.lanes, mode)
        registers = descriptor.vector_registers(self.family)
        return text, _within(lowering.lower(text, code[:length]), registers, lowering).lacks

    def _run(
        self, lowering: Lowering, descriptor: Descriptor, code: bytes, disassembler: Disassembler
    ) -> Iterator[tuple[int, Lowered]]:
        known = self._remembered.setdefault((lowering.lanes, lowering.mode), {})
        if len(known) > _MOST_REMEMBERED:
            known.clear()
        registers, at = descriptor.vector_registers(self.family), 0
        texts: dict[int, tuple[int, str]] = {}
        while at <= _WINDOW - _LONGEST_INSTRUCTION:
            # No instruction's bytes are the start of another's.
            for length in (4, 8, 12):
                if lowered := known.get(code[at : at + length]):
                    break
            else:
                if not texts.get(at, (0, ""))[0]:
                    texts = _by_offset(disassembler.listing(code[at:], lowering.lanes), at)
                length, text = texts[at]
                if not length:
                    yield 4, lowering.only("illegal")
                    return
                own = code[at : at + length]
                lowered = known[own] = lowering.lower(text, own)
            lowered = _within(lowered, registers, lowering)
            yield length, lowered
            if lowered.ends_run:
                return
            at += length


def _by_offset(listing: list[tuple[int, str]], offset: int) -> dict[int, tuple[int, str]]:
    texts = {}
    for length, text in listing:
        texts[offset] = length, text
        offset += length
    return texts


def _within(lowered: Lowered, registers: tuple[int, int], lowering: Lowering) -> Lowered:
    if lowered.vgprs <= registers[0] and lowered.agprs <= registers[1]:
        return lowered
    return lowering.only("not_modelled", "a register beyond those that the kernel declares")
