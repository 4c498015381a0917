"""A kernel descriptor, and the micro-ops that set up a new wave's registers from it."""

import struct
from dataclasses import dataclass
from typing import Self

from rocsmith.device.interpreter import modes, registers
from rocsmith.device.interpreter.families import Family
from rocsmith.device.interpreter.micro_ops import (
    ALL_LANES,
    Emitter,
    Place,
    constant,
    scalar_constant,
)
from rocsmith.device.interpreter.registers import row_place, scalar_place, vector_place

SIZE = 64
_FIELDS = struct.Struct("<16xq20x3I2H4x")
_WAVE32 = 1 << 10
_PRELOAD_HEADER = 256
"""The bytes to skip at the entry: a prologue for firmware that cannot preload arguments."""
_ADDS_LANE = 1 << 23
"""A bit in the last word of a buffer resource. addresses.c recognises the stack by it."""

# The scalars of LaunchValues in groups.c.
_PACKET, _QUEUE, _ARGUMENTS, _PACKET_INDEX, _GROUP_X, _GROUP_Y, _GROUP_Z, _STACK, _WAVE, _WAVES = (
    scalar_place(registers.LAUNCH_VALUES + word) for word in (0, 2, 4, 6, 8, 9, 10, 11, 12, 13)
)
_ZERO = scalar_constant(0)
# For each bit of the descriptor's properties, the words that it adds to the user SGPRs.
_USER_SGPRS = (
    [_ZERO, _ZERO, _ZERO, scalar_constant(_ADDS_LANE)],
    *([pair, pair + 4] for pair in (_PACKET, _QUEUE, _ARGUMENTS, _PACKET_INDEX)),
    [_ZERO, _ZERO],  # Where flat scratch starts, which does not matter here.
    [_STACK],
)


@dataclass(frozen=True)
class Descriptor:
    """The fields of a kernel descriptor, which LLVM's AMDGPUUsage document describes."""

    entry: int
    rsrc3: int
    rsrc1: int
    rsrc2: int
    properties: int
    preload: int

    @classmethod
    def parse(cls, content: bytes) -> Self:
        return cls(*_FIELDS.unpack(content))

    @property
    def lanes(self) -> int:
        return 32 if self.properties & _WAVE32 else 64

    def vector_registers(self, family: Family) -> tuple[int, int]:
        """Return how many VGPRs and AGPRs a wave is given."""
        granule = 8 if self.lanes == 32 or family.accumulators == "shared" else 4
        total = granule * ((self.rsrc1 & 63) + 1)
        if family.accumulators == "shared":
            ordinary = 4 * ((self.rsrc3 & 63) + 1)
            return ordinary, min(max(0, total - ordinary), registers.AGPRS)
        total = min(total, registers.AGPRS)
        return total, total if family.accumulators == "separate" else 0

    def mode(self, family: Family) -> int:
        """Return the mode that a wave starts in."""
        flags = {26: modes.FP16_OVERFLOW}
        if family.has_ieee_mode:
            flags |= {21: modes.DX10_CLAMP, 23: modes.IEEE}
        mode = self.rsrc1 >> 12 & (modes.ROUNDING | modes.DENORMALS)
        return mode | sum(flag for bit, flag in flags.items() if self.rsrc1 >> bit & 1)


def lower_start(out: Emitter, descriptor: Descriptor) -> None:
    """Emit the ops that start a wave. The final jump is relative to the descriptor's address."""
    _give_user_scalars(out, descriptor)
    _give_system_scalars(out, descriptor)
    _give_vectors(out, descriptor)
    out.emit("set_mode", 0, scalar_constant(descriptor.mode(out.family)), scalar_constant(-1))
    out.emit("go_on", imm=descriptor.entry + (_PRELOAD_HEADER if descriptor.preload & 127 else 0))


def _give_user_scalars(out: Emitter, descriptor: Descriptor) -> None:
    enabled = (words for bit, words in enumerate(_USER_SGPRS) if descriptor.properties >> bit & 1)
    values = [word for words in enabled for word in words]
    for number, value in enumerate(values):
        out.emit("s_mov_b32", scalar_place(number), value)
    for word in range(descriptor.preload & 127):
        to, offset = scalar_place(len(values) + word), 4 * ((descriptor.preload >> 7) + word)
        out.emit("load_scalars", to, _ARGUMENTS, _ZERO, imm=offset, extra=4)


def _give_system_scalars(out: Emitter, descriptor: Descriptor) -> None:
    rsrc2, group_ids = descriptor.rsrc2, (_GROUP_X, _GROUP_Y, _GROUP_Z)
    values = [place for axis, place in enumerate(group_ids) if rsrc2 >> 7 + axis & 1]
    if rsrc2 >> 10 & 1:  # The number of waves, this one's index, and whether it is the first.
        info = _joined(out, _WAVES, _WAVE, 20)
        is_first = out.emit("s_cmp_u32", out.scalar_temporary(), _WAVE, _ZERO, imm=2)
        values.append(_joined(out, info, is_first, 31))
    if rsrc2 & 1 and out.family.has_stack_offset:
        values.append(_ZERO)
    for index, value in enumerate(values):
        out.emit("s_mov_b32", scalar_place((rsrc2 >> 1 & 31) + index), value)
    if out.family.group_ids_in_ttmps:
        z = _GROUP_Z if rsrc2 >> 9 & 1 else _ZERO
        ttmps = {7: _joined(out, _GROUP_Y, z, 16), 8: _joined(out, _ZERO, _WAVE, 25), 9: _GROUP_X}
        for number, value in ttmps.items():
            out.emit("s_mov_b32", scalar_place(registers.TTMPS + number), value)


def _joined(out: Emitter, low: Place, high: Place, shift: int) -> Place:
    """Emit `low + (high << shift)`, and return its place."""
    return out.emit("s_lshl_add_u32", out.scalar_temporary(), high, low, imm=shift)


def _give_vectors(out: Emitter, descriptor: Descriptor) -> None:
    """Poison the vector registers, then copy the work-item ids from temporary rows 0 to 2."""
    vgprs, agprs = descriptor.vector_registers(out.family)
    for half in out.halves():
        out.emit("poison_rows", vector_place(half, 0), imm=vgprs)
        if agprs:
            out.emit("poison_rows", vector_place(half, registers.AGPRS), imm=agprs)
        first = vector_place(half, 0)
        for axis in range(min(descriptor.rsrc2 >> 11 & 3, 2) + 1):
            ids = row_place(half, axis)
            if axis and out.family.packs_item_ids:
                out.emit("v_lshl_or_b32", first, ids, constant(10 * axis), first, mask=ALL_LANES)
            else:
                out.emit("v_mov_b32", vector_place(half, axis), ids, mask=ALL_LANES)
