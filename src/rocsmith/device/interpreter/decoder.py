"""Answering the interpreter's requests to decode machine code into micro-ops.

A request holds a wave's mode, its kernel's descriptor, and the bytes at its program counter. A
reply holds its own size and then a run of consecutive instructions. Each of those is its length,
its number of micro-ops, its usage of registers and counters, and the micro-ops.
"""

import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from rocsmith.device.interpreter import descriptors, modes
from rocsmith.device.interpreter.descriptors import Descriptor
from rocsmith.device.interpreter.families import Family
from rocsmith.device.interpreter.llvm import Disassembler, Listing
from rocsmith.device.interpreter.lowering import Lowered, Lowering
from rocsmith.device.interpreter.micro_ops import OP_SIZE, Handler

_WINDOW, _LONGEST_INSTRUCTION = 512, 20
REQUEST = struct.Struct(f"<I{descriptors.SIZE}s{_WINDOW}s")
_HEADER = struct.Struct("<2I")
_MOST_REMEMBERED = 200_000


@dataclass(frozen=True)
class Decoder:
    """Decodes one family's code. Lowered instructions are cached, as most occur many times."""

    handlers: Mapping[str, Handler]
    family: Family
    _remembered: dict[tuple[int, int], dict[bytes, tuple[int, bytes, Lowered]]] = field(
        default_factory=dict
    )

    def reply(self, request: bytes, disassembler: Disassembler) -> bytes:
        mode, content, code = REQUEST.unpack(request)
        descriptor = Descriptor.parse(content)
        lowering = Lowering(self.handlers, self.family, descriptor.lanes, mode)
        if mode == modes.STARTING:
            descriptors.lower_start(out := lowering.emitter(), descriptor)
            body = _packed(0, Lowered(out.ops()))
        else:
            run = b"".join(self._run(lowering, descriptor, code, disassembler))
            body = run + _packed(0, lowering.only("go_on"))
        return struct.pack("<I", len(body)) + body

    def describe(
        self, mode: int, content: bytes, code: bytes, disassembler: Disassembler
    ) -> tuple[str, str]:
        """Return the text of the first instruction in `code`, and its unmodelled feature if any."""
        descriptor = Descriptor.parse(content)
        length, text = next(disassembler.listing(code, descriptor.lanes))
        if not length:
            return f".long {int.from_bytes(code[:4], 'little'):#010x}", ""
        lowering = Lowering(self.handlers, self.family, descriptor.lanes, mode)
        registers = descriptor.vector_registers(self.family)
        return text, _within(lowering.lower(text, code[:length]), registers, lowering).lacks

    def _run(
        self, lowering: Lowering, descriptor: Descriptor, code: bytes, disassembler: Disassembler
    ) -> Iterator[bytes]:
        """Yield packed instructions up to one that ends the run, or to the end of the window."""
        known = self._remembered.setdefault((lowering.lanes, lowering.mode), {})
        if len(known) > _MOST_REMEMBERED:
            known.clear()
        registers = vgprs, agprs = descriptor.vector_registers(self.family)
        texts: Iterator[tuple[int, int, str]] = iter(())
        at = 0
        while at <= _WINDOW - _LONGEST_INSTRUCTION:
            # No encoding is a prefix of another, so the first hit is the right one.
            found = (
                known.get(code[at : at + 4])
                or known.get(code[at : at + 8])
                or known.get(code[at : at + 12])
            )
            if not found:
                if not (listed := next((row for row in texts if row[0] == at and row[1]), None)):
                    texts = _with_offsets(disassembler.listing(code[at:], lowering.lanes), at)
                    listed = next(texts)
                _, length, text = listed
                if not length:
                    yield _packed(4, lowering.only("illegal"))
                    return
                lowered = lowering.lower(text, own := code[at : at + length])
                found = known[own] = length, _packed(length, lowered), lowered
            length, packed, lowered = found
            if lowered.vgprs > vgprs or lowered.agprs > agprs:
                lowered = _within(lowered, registers, lowering)
                packed = _packed(length, lowered)
            yield packed
            if lowered.ends_run:
                return
            at += length


def _packed(length: int, lowered: Lowered) -> bytes:
    return _HEADER.pack(length, len(lowered.ops) // OP_SIZE) + lowered.usage + lowered.ops


def _with_offsets(listing: Listing, offset: int) -> Iterator[tuple[int, int, str]]:
    for length, text in listing:
        yield offset, length, text
        offset += length


def _within(lowered: Lowered, registers: tuple[int, int], lowering: Lowering) -> Lowered:
    """Return the ops, or a `not_modelled` op if they use more than (VGPRs, AGPRs) registers."""
    if lowered.vgprs <= registers[0] and lowered.agprs <= registers[1]:
        return lowered
    return lowering.only("not_modelled", "a register beyond those that the kernel declares")
