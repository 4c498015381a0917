"""Lowering VOP3P: packed arithmetic, mixed-precision sums and dot products."""

import re

from rocsmith.device.interpreter import lanes
from rocsmith.device.interpreter.micro_ops import Emitter, Place, constant, value_of
from rocsmith.device.interpreter.operations import clamp, compute, fp8_format, operation_named
from rocsmith.device.interpreter.syntax import Instruction, NotModelledError, Operand
from rocsmith.device.interpreter.vector_alu import HIGH_HALF, LOW_HALF, with_sign

_INTEGER_DOT = re.compile(r"v_dot(\d)c?_[iu]32_(i|u|iu)(\d+)")
_FP8_DOT = re.compile(r"v_dot4_f32_(fp8|bf8)_(fp8|bf8)")
_A_IS_SIGNED, _B_IS_SIGNED, _CLAMPS = 1, 2, 4  # As in dot_products.c.


def lower_pair(out: Emitter, instruction: Instruction) -> None:
    """Lower a packed instruction as two plain ones, which each pick a half of every source."""
    clamps, result = instruction.take_flag("clamp"), instruction.operands[0]
    operation = operation_named(instruction.name.replace("v_pk_", "v_"), saturates=clamps)
    operands = _sources(instruction, accumulates=operation.accumulates)
    handler = out.handler(operation.handler)
    type_, source_types = handler.result, handler.sources
    picks = instruction.take_bits("op_sel"), instruction.take_bits("op_sel_hi", 1)
    negations = instruction.take_bits("neg_lo"), instruction.take_bits("neg_hi")
    for _ in out.halves():
        parts = []
        for part in range(2):
            sources = []
            for index, (operand, own) in enumerate(zip(operands, source_types, strict=True)):
                place = _picked(out, operand, own, picks[part][index])
                negated = bool(negations[part][index])
                sources.append(with_sign(out, place, own, absolute=False, negated=negated))
            parts.append(out.result(result.plus(part)) if type_ == "f" else out.temporary(1))
            compute(out, operation.handler, parts[-1], sources, clamps=clamps)
        if type_ != "f":
            out.insert(out.result(result), parts[1], HIGH_HALF, rest=parts[0])


def lower_pair_move(out: Emitter, instruction: Instruction) -> None:
    """v_pk_mov_b32 takes its low word from the first source, and its high word from the second."""
    result, *operands = instruction.operands
    picks = instruction.take_bits("op_sel")
    instruction.take_bits("op_sel_hi")
    for _ in out.halves():
        for part, operand in enumerate(operands):
            source = _picked(out, operand, "f", picks[part])
            out.emit("v_mov_b32", out.result(result.plus(part)), source)


def lower_pair_of_halves(out: Emitter, instruction: Instruction) -> None:
    """v_cvt_pk_f16_f32 is two plain conversions, which obey the float modes."""
    result, *operands = instruction.operands
    for _ in out.halves():
        low, high = parts = out.temporary(1), out.temporary(1)
        for part, operand in zip(parts, operands, strict=True):
            place = out.vector(operand, "f")
            single = with_sign(out, place, "f", absolute=operand.abs, negated=operand.neg)
            compute(out, "v_cvt_f16_f32", part, [single])
        out.insert(out.result(result), high, HIGH_HALF, rest=low)


def _sources(instruction: Instruction, *, accumulates: bool) -> list[Operand]:
    result, *operands = instruction.operands
    if accumulates and any(operand.kind == "real" for operand in operands):
        raise NotModelledError("an inline float in a packed VOP2 instruction")
    return [*operands, result] if accumulates else operands


def _picked(out: Emitter, operand: Operand, type_: str, pick: int) -> Place:
    """Return the low or the high part of a packed source, whose parts have `type_`."""
    if operand.kind not in {"vector", "scalar"}:
        return constant(value_of(operand, type_) >> pick * (32 if type_ == "f" else 16))
    if type_ == "f":
        return out.vector(operand.plus(pick))
    return out.high_half(out.vector(operand)) if pick else out.vector(operand)


def lower_mix(out: Emitter, instruction: Instruction) -> None:
    """v_fma_mix computes in single precision. op_sel_hi says which sources are halves."""
    result, *operands = instruction.operands
    handler, _, ending = instruction.name.partition("_mix")
    picks, is_half = instruction.take_bits("op_sel"), instruction.take_bits("op_sel_hi")
    clamps = instruction.take_flag("clamp")
    for _ in out.halves():
        sources = []
        for index, operand in enumerate(operands):
            place = out.vector(operand, "f")
            if is_half[index]:
                place = out.prepare("v_cvt_f32_f16", _picked(out, operand, "h", picks[index]))
            sources.append(with_sign(out, place, "f", absolute=operand.abs, negated=operand.neg))
        to = out.result(result)
        single = to if ending == "_f32" else out.temporary()
        compute(out, f"{handler}_f32", single, sources, clamps=clamps)
        if single != to:
            out.emit("v_cvt_f16_f32", single, single)
            out.insert(to, single, HIGH_HALF if ending == "hi_f16" else LOW_HALF, rest=to)


def lower_dot(out: Emitter, instruction: Instruction) -> None:
    name, result = instruction.name, instruction.operands[0]
    operation, clamps = operation_named(name), instruction.take_flag("clamp")
    operands = _sources(instruction, accumulates=operation.accumulates)
    picks = instruction.take_bits("op_sel"), instruction.take_bits("op_sel_hi", 1)
    negations = instruction.take_bits("neg_lo"), instruction.take_bits("neg_hi")
    handler, imm = operation.handler, 0
    if found := _INTEGER_DOT.fullmatch(name):
        signs = negations[0] if found[2] == "iu" else [found[2] == "i"] * 2
        imm = _CLAMPS if clamps else 0
        imm |= _A_IS_SIGNED if signs[0] else 0
        imm |= _B_IS_SIGNED if signs[1] else 0
        handler = f"v_dot{found[1]}_i32_i{found[3]}"
    elif found := _FP8_DOT.fullmatch(name):
        handler = "v_dot4_f32_fp8"
        imm = fp8_format(out.family, found[1]) | fp8_format(out.family, found[2]) << 8
    is_float, movement = handler[6:10] == "_f32", lanes.take_dpp(instruction)
    types = out.handler(handler).sources
    for _ in out.halves():
        sources = [out.vector(*pair) for pair in zip(operands, types, strict=True)]
        mask = None
        if movement:
            sources[0], mask = lanes.moved(out, movement, operands[0], "u")
        for index in range(2 if handler.startswith("v_dot2") else 0):
            sources[index] = _with_halves(out, sources[index], picks[0][index], picks[1][index])
            if signs_flipped := negations[0][index] << 15 | negations[1][index] << 31:
                sources[index] = out.prepare("v_xor_b32", sources[index], constant(signs_flipped))
        if is_float:
            absolute, negated = bool(negations[1][2]), bool(negations[0][2])
            sources[2] = with_sign(out, sources[2], "f", absolute=absolute, negated=negated)
        out.emit(handler, out.result(result), *sources, imm=imm, mask=mask)
        if clamps and is_float:
            clamp(out, out.result(result), "f", mask)


def _with_halves(out: Emitter, place: Place, low: int, high: int) -> Place:
    """Return a packed pair, rearranged. `low` and `high` each pick half 0 or 1 of `place`."""
    if (low, high) == (0, 1):
        return place
    selectors = (0x0100 + 0x0202 * low) | (0x0100 + 0x0202 * high) << 16
    return out.prepare("v_perm_b32", place, place, constant(selectors))
