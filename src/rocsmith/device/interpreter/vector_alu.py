"""Lowering vector arithmetic that has one result a lane, with its modifiers, SDWA and DPP."""

from dataclasses import dataclass, replace

from rocsmith.device.interpreter import lanes, modes, registers
from rocsmith.device.interpreter.micro_ops import NARROW, WIDE, Emitter, Place, constant
from rocsmith.device.interpreter.operations import Operation, compute, fp8_format, operation_named
from rocsmith.device.interpreter.registers import LANES
from rocsmith.device.interpreter.syntax import Instruction, NotModelledError, Operand

WHOLE, LOW_HALF, HIGH_HALF = range(32), range(16), range(16, 32)
_FIELDS = {
    "DWORD": WHOLE,
    "WORD_0": LOW_HALF,
    "WORD_1": HIGH_HALF,
    **{f"BYTE_{index}": range(8 * index, 8 * index + 8) for index in range(4)},
}
_VCC, _EXEC = Operand("scalar", registers.VCC), Operand("scalar", registers.EXEC)
# On gfx9 these keep the other half of their register, as do all that take three sources.
_KEEP_OTHER_HALF = ("v_add_i16", "v_sub_i16", "v_cvt_pk_")
_WRITES_A_BYTE = "v_cvt_sr_fp8_f32"


@dataclass
class _Source:
    operand: Operand
    type_: str
    field: range = WHOLE


@dataclass
class _Result:
    operand: Operand
    field: range = WHOLE
    rest: str = "UNUSED_PAD"
    """What happens to the register's other bits, as a value of SDWA's dst_unused."""


def lower(out: Emitter, instruction: Instruction, mask: Place | None = None) -> None:
    """Lower a vector instruction for the active lanes, or for those of `mask` in half 0."""
    clamps = instruction.take_flag("clamp")
    operation = _operation(out, instruction, saturates=clamps)
    handler = out.handler(operation.handler)
    operands = _all_operands(out, instruction, operation)
    result, carry = _Result(operands.pop(0)), operands.pop(0) if handler.has_carry else None
    if len(operands) != len(handler.sources):
        raise NotModelledError("this number of operands")
    sources = [_Source(*pair) for pair in zip(operands, handler.sources, strict=True)]
    if instruction.modifiers or handler.result in NARROW or operation.handler == _WRITES_A_BYTE:
        _select_fields(out, instruction, operation, result, sources)
    scale = instruction.take_number("mul", 1) / instruction.take_number("div", 1)
    movement = lanes.take_dpp(instruction) if instruction.modifiers else None

    for half in out.halves() if mask is None else [0]:
        places = [out.vector(source.operand, source.type_) for source in sources]
        if movement:
            places[0], mask = lanes.moved(out, movement, sources[0].operand, sources[0].type_)
        places = [_modified(out, *pair) for pair in zip(sources, places, strict=True)]
        if operation.swaps_sources:
            places[:2] = places[1], places[0]
        to = (out.mask_result if handler.result == "m" else out.result)(result.operand)
        computed = to if result.field == WHOLE else out.temporary()
        compute(
            out,
            operation.handler,
            computed,
            places,
            imm=operation.imm + (LANES * half if operation.handler == "v_mbcnt_u32_b32" else 0),
            extra=out.mask_result(carry or _VCC),
            mask=mask,
            clamps=clamps,
            scale=scale,
        )
        if computed != to:
            _write_field(out, result, computed, mask)
        if operation.sets_exec and to != out.exec:
            out.emit("s_mov_b32", out.exec, to)


def _operation(out: Emitter, instruction: Instruction, *, saturates: bool) -> Operation:
    name = instruction.name
    if out.mode & modes.INDEXING:
        raise NotModelledError("indexed registers in anything but a move")
    if name.startswith("v_mbcnt"):
        return Operation("v_mbcnt_u32_b32", -LANES if "_hi_" in name else 0)
    if name in {"v_add_u32", "v_sub_u32", "v_subrev_u32"} and len(instruction.operands) == 4:
        name = name.replace("_u32", "_co_u32")  # On gfx8 these have a carry.
    operation = operation_named(name, saturates=saturates)
    if "fp8" in operation.handler:
        return replace(operation, imm=fp8_format(out.family, name, out.mode))
    if "bitop3" in name:
        return replace(operation, imm=instruction.take_number("bitop3"))
    return operation


def _all_operands(out: Emitter, instruction: Instruction, operation: Operation) -> list[Operand]:
    """Add the operands that the text leaves out."""
    operands = list(instruction.operands)
    if operation.sets_exec and not out.family.cmpx_has_result:
        operands.insert(0, _EXEC)
    if operation.accumulates:
        operands.append(operands[0])
    if operation.handler == "v_cndmask_b32" and len(operands) == 3:
        operands.append(_VCC)
    return operands


def _select_fields(
    out: Emitter,
    instruction: Instruction,
    operation: Operation,
    result: _Result,
    sources: list[_Source],
) -> None:
    """Take SDWA's selectors and op_sel."""
    modifiers, picks = instruction.modifiers, instruction.take_list("op_sel")
    if operation.handler == _WRITES_A_BYTE:
        byte = instruction.take_number("byte_sel", picks[2] + 2 * picks[3] if picks else 0)
        result.field, result.rest = _FIELDS[f"BYTE_{byte}"], "UNUSED_PRESERVE"
        return
    _select_source_fields(modifiers, sources)
    # op_sel has a bit for each source, and then one for the result.
    values = [source for source in sources if source.type_ != "m"]
    is_high = result.operand.high or (len(picks) > len(values) and bool(picks[-1]))
    if operation.accumulates and picks:
        picks[2:] = [is_high]
    for source, pick in zip(values, picks, strict=False):
        if pick and source.type_ not in NARROW and not source.operand.high:
            raise NotModelledError("op_sel on a source of 32 bits")
        source.field = HIGH_HALF if pick else source.field

    if "dst_sel" in modifiers:
        result.field, result.rest = _FIELDS[modifiers.pop("dst_sel")], modifiers.pop("dst_unused")
    elif out.handler(operation.handler).result in NARROW:
        if _keeps_other_half(out, instruction.name, operation, len(values)):
            result.field, result.rest = HIGH_HALF if is_high else LOW_HALF, "UNUSED_PRESERVE"
    elif is_high:
        raise NotModelledError("op_sel on a result of 32 bits")


def _select_source_fields(modifiers: dict[str, str], sources: list[_Source]) -> None:
    if "byte_sel" in modifiers:
        sources[0].field = _FIELDS[f"BYTE_{modifiers.pop('byte_sel')}"]
    for index, source in enumerate(sources):
        if selector := modifiers.pop(f"src{index}_sel", None):
            source.field = _FIELDS[selector]


def _keeps_other_half(out: Emitter, name: str, operation: Operation, source_count: int) -> bool:
    if out.family.narrow_results != "by-encoding":
        return out.family.narrow_results == "keep"
    keeps = source_count == 3 or name.startswith(_KEEP_OTHER_HALF)
    return keeps and not operation.is_legacy


def _modified(out: Emitter, source: _Source, place: Place) -> Place:
    operand, field = source.operand, source.field
    if field != WHOLE:
        extract = "v_bfe_i32" if operand.sext else "v_bfe_u32"
        place = out.prepare(extract, place, constant(field.start), constant(len(field)))
    elif operand.high:
        place = out.high_half(place)
    return with_sign(out, place, source.type_, absolute=operand.abs, negated=operand.neg)


def with_sign(out: Emitter, place: Place, type_: str, *, absolute: bool, negated: bool) -> Place:
    """Return a source with the modifiers abs and neg applied."""
    if not (absolute or negated):
        return place
    sign = 1 << (63 if type_ in WIDE else 15 if type_ in NARROW else 31)
    kept, flipped = constant(~sign if absolute else -1), constant(sign if negated else 0)
    return out.prepare("set_sign_b64" if type_ in WIDE else "set_sign_b32", place, kept, flipped)


def _write_field(out: Emitter, result: _Result, value: Place, mask: Place | None) -> None:
    to, field = out.result(result.operand), result.field
    if result.rest == "UNUSED_SEXT":
        out.emit("v_bfe_i32", value, value, constant(0), constant(len(field)), mask=mask)
        field = range(field.start, 32)
    rest = to if result.rest == "UNUSED_PRESERVE" else constant(0)
    out.insert(to, value, field, rest=rest, mask=mask)
