"""Lowering the instructions that move values between lanes, or index registers by M0."""

from collections.abc import Callable
from dataclasses import dataclass

from rocsmith.device.interpreter import modes, registers
from rocsmith.device.interpreter.micro_ops import WIDE, Emitter, Place, constant, scalar_constant
from rocsmith.device.interpreter.registers import LANES, ROW_BYTES
from rocsmith.device.interpreter.syntax import Instruction, NotModelledError, Operand

READS_INACTIVE, _ZEROES_INVALID = 1, 2  # As in lanes.c.
_NO_LANE = 255
_EVERY_LANE = (1 << 64) - 1

# For each DPP control, a function from (lane, the control's value) to the source lane. A DPP row is
# 16 lanes.
_DPP: dict[str, Callable[[int, int], int]] = {
    "row_shl": lambda lane, by: lane + by if lane % 16 + by < 16 else _NO_LANE,
    "row_shr": lambda lane, by: lane - by if lane % 16 >= by else _NO_LANE,
    "row_ror": lambda lane, by: lane & ~15 | (lane - by) & 15,
    "wave_shl": lambda lane, _: lane + 1,
    "wave_shr": lambda lane, _: lane - 1 if lane else _NO_LANE,
    "wave_rol": lambda lane, _: (lane + 1) % 64,
    "wave_ror": lambda lane, _: (lane - 1) % 64,
    "row_mirror": lambda lane, _: lane ^ 15,
    "row_half_mirror": lambda lane, _: lane ^ 7,
    "row_bcast": lambda lane, last: (lane & ~last) - 1 if lane > last else _NO_LANE,
    "row_share": lambda lane, which: lane & ~15 | which,
    "row_newbcast": lambda lane, which: lane & ~15 | which,
    "row_xmask": lambda lane, flipped: lane ^ flipped,
}


@dataclass(frozen=True)
class Movement:
    """A fixed permutation of a wave's lanes."""

    sources: list[int]
    options: int = 0
    enabled: int = _EVERY_LANE
    """The mask of the lanes that may be written."""


def take_dpp(instruction: Instruction) -> Movement | None:
    """Consume an instruction's DPP modifiers, and return their movement if it has any."""
    options = READS_INACTIVE if instruction.take_number("fi") else 0
    if picks := instruction.take_list("dpp8"):
        sources = [lane & ~7 | picks[lane % 8] for lane in range(64)]
        return Movement(sources, options | _ZEROES_INVALID)
    if picks := instruction.take_list("quad_perm"):
        sources = [lane & ~3 | picks[lane % 4] for lane in range(64)]
    elif control := next((name for name in instruction.modifiers if name in _DPP), None):
        value = instruction.take_number(control)
        sources = [_DPP[control](lane, value) for lane in range(64)]
    else:
        return None
    rows, banks = instruction.take_number("row_mask"), instruction.take_number("bank_mask")
    enabled = sum((rows >> lane // 16 & banks >> lane // 4 % 4 & 1) << lane for lane in range(64))
    options |= _ZEROES_INVALID if instruction.take_flag("bound_ctrl") else 0
    return Movement(sources, options, enabled)


def moved(out: Emitter, movement: Movement, operand: Operand, type_: str) -> tuple[Place, Place]:
    """Apply a movement to the current half. Return the values, and the mask of lanes to write."""
    first = LANES * out.half
    sources = out.lane_table(movement.sources[first : first + LANES])
    return _gathered(
        out,
        operand,
        sources,
        options=movement.options,
        enabled=movement.enabled >> first,
        type_=type_,
    )


def _gathered(
    out: Emitter,
    operand: Operand,
    sources: Place,
    options: int = 0,
    enabled: int = _EVERY_LANE,
    type_: str = "u",
) -> tuple[Place, Place]:
    values, mask = out.temporary(), out.scalar_temporary()
    for offset in (0, ROW_BYTES) if type_ in WIDE else (0,):
        out.prepare(
            "gather",
            out.whole_wave(operand) + offset,
            sources,
            scalar_constant(enabled),
            imm=options,
            extra=mask,
            into=values + offset,
            mask=out.exec,
        )
    return values, mask


def lower_read_lane(out: Emitter, instruction: Instruction) -> None:
    result, values, *lane = instruction.operands
    handler = "read_lane" if lane else "read_first_lane"
    out.emit(handler, out.result(result), out.whole_wave(values), *map(out.scalar, lane))


def lower_write_lane(out: Emitter, instruction: Instruction) -> None:
    result, value, lane = instruction.operands
    out.emit("write_lane", out.whole_wave(result), out.scalar(value), out.scalar(lane))


def lower_permlane16(out: Emitter, instruction: Instruction) -> None:
    result, operand, *selectors = instruction.operands
    reads_inactive, zeroes_invalid, *_ = instruction.take_bits("op_sel")
    options = READS_INACTIVE if reads_inactive else 0
    options |= _ZEROES_INVALID if zeroes_invalid else 0
    for half in out.halves():
        first = LANES * half | (16 if "permlanex" in instruction.name else 0)
        if "_var_" in instruction.name:
            rows = out.lane_table([lane & 16 ^ first for lane in range(LANES)])
            sources = out.prepare("v_and_or_b32", out.vector(selectors[0]), constant(15), rows)
        else:
            sources = out.prepare("lanes_from_selectors", *map(out.scalar, selectors), imm=first)
        values, mask = _gathered(out, operand, sources, options)
        out.emit("v_mov_b32", out.result(result), values, mask=mask)


def lower_permlane64(out: Emitter, instruction: Instruction) -> None:
    """Lower v_permlane64, which swaps a wave's halves. It does nothing in a wave of 32."""
    result, operand = instruction.operands
    for half in out.halves() if out.lanes > LANES else ():
        other = out.prepare("v_mov_b32", out.in_half(out.whole_wave(operand), 1 - half))
        out.emit("v_mov_b32", out.result(result), other)


def lower_permlane_swap(out: Emitter, instruction: Instruction) -> None:
    """Swap the first register's odd groups of 16 or 32 lanes with the second's even groups."""
    run = 16 if "16" in instruction.name else 32
    options = READS_INACTIVE if instruction.take_number("fi") else 0
    options |= _ZEROES_INVALID if instruction.take_number("bound_ctrl") else 0
    sources, odd = [lane ^ run for lane in range(64)], _EVERY_LANE // ((1 << run) + 1) << run
    first, second = instruction.operands
    for _ in out.halves():
        for result, operand, enabled in ((first, second, odd), (second, first, ~odd)):
            values, mask = moved(out, Movement(sources, options, enabled), operand, "u")
            out.emit("v_mov_b32", out.result(result), values, mask=mask)


def lower_permute(out: Emitter, instruction: Instruction) -> None:
    result, addresses, operand = instruction.operands
    offset, reach = instruction.take_number("offset"), min(out.family.permute_lanes, out.lanes)
    if instruction.name == "ds_permute_b32":
        to, values = out.whole_wave(result), out.whole_wave(operand)
        out.emit("scatter", to, values, out.whole_wave(addresses), imm=offset, extra=reach)
        return
    for half in out.halves():
        sources = out.vector(addresses)
        if offset:
            sources = out.prepare("v_add_u32", sources, constant(offset))
        sources = out.prepare("v_bfe_u32", sources, constant(2), constant(reach.bit_length() - 1))
        if half and reach == LANES:
            sources = out.prepare("v_or_b32", sources, constant(LANES))
        out.emit("v_mov_b32", out.result(result), _gathered(out, operand, sources)[0])


def lower_swizzle(out: Emitter, instruction: Instruction) -> None:
    result, operand = instruction.operands
    instruction.take_flag("offset")
    pattern = instruction.word & 0xFFFF
    if pattern >= 0xC000:
        raise NotModelledError("the rotating and FFT modes")
    if pattern >> 15:
        sources = [lane & ~3 | pattern >> 2 * (lane % 4) & 3 for lane in range(64)]
    else:
        within = [((lane & pattern | pattern >> 5) ^ pattern >> 10) & 31 for lane in range(LANES)]
        sources = [*within, *(LANES + lane for lane in within)]
    for _ in out.halves():
        out.emit("v_mov_b32", out.result(result), moved(out, Movement(sources), operand, "u")[0])


def lower_swap(out: Emitter, instruction: Instruction) -> None:
    first, second = instruction.operands
    for _ in out.halves():
        for result, operand in ((first, second), (second, first)):
            value = out.prepare("v_mov_b32", out.result(operand))
            to = out.result(result)
            if instruction.name == "v_swap_b32":
                out.emit("v_mov_b32", to, value)
            else:
                value = out.high_half(value) if operand.high else value
                out.insert(to, value, range(16, 32) if result.high else range(16), rest=to)


def lower_indexed_move(out: Emitter, instruction: Instruction) -> None:
    """Lower v_movrel, or a v_mov_b32 after s_set_gpr_idx_on."""
    result, operand = instruction.operands
    if instruction.name == "v_mov_b32":
        indexed, index_bits = out.mode >> modes.INDEXING_SHIFT, 0xFF
        from_index, to_index = bool(indexed & 1) and operand.kind == "vector", bool(indexed & 8)
    else:
        sides, index_bits = instruction.name.removeprefix("v_movrel"), 0x3FF
        from_index, to_index = "s" in sides, "d" in sides
    for _ in out.halves():
        value = out.vector(operand)
        if from_index:
            value = out.prepare("move_from_indexed", value, imm=index_bits, extra=_reach(operand))
        handler = "move_to_indexed" if to_index else "v_mov_b32"
        out.emit(handler, out.result(result), value, imm=index_bits, extra=_reach(result))


def _reach(operand: Operand) -> int:
    """Return how many registers there are from this one to the end of its register file."""
    return registers.AGPRS - operand.number % registers.AGPRS
