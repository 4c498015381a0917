"""Lowering scalar arithmetic."""

import functools
import re
from dataclasses import replace

from rocsmith.device.interpreter import registers, vector_alu
from rocsmith.device.interpreter.micro_ops import ALL_LANES, Emitter, Place, scalar_constant
from rocsmith.device.interpreter.operations import PREDICATES
from rocsmith.device.interpreter.registers import scalar_place
from rocsmith.device.interpreter.syntax import Instruction, NotModelledError, Operand

_SCC = Operand("scalar", registers.SCC)
_EXEC = scalar_place(registers.EXEC)
_WITH_CONSTANT = re.compile(r"s_(c?mov|cmp|add|mul)k_")
_ON_EXEC = re.compile(r"s_(\w+)_(save|wr)exec_(b32|b64)")
_LAST_SGPR = 105


def lower(out: Emitter, instruction: Instruction) -> None:
    name, operands = instruction.name, instruction.operands
    if _WITH_CONSTANT.match(name):
        # SOPK has 16 bits, which are signed in all but the unsigned comparisons.
        bits = instruction.word & 0xFFFF
        value = Operand("integer", bits if name.endswith("u32") else (bits ^ 0x8000) - 0x8000)
        reads_result = name.startswith(("s_add", "s_mul"))
        operands = [operands[0], operands[0], value] if reads_result else [operands[0], value]
        name = name.replace("movk_i", "mov_b").replace("k_", "_")
    if name.startswith("s_cmov"):
        name, operands = name.replace("cmov", "cselect"), [*operands, operands[0]]
    handler, imm = _handler(name)
    if "cmp" in handler:
        operands = [_SCC, *operands]
    types = out.handler(handler).sources
    if len(operands) != 1 + len(types):
        raise NotModelledError("this number of operands")
    sources = map(out.scalar, operands[1:], types)
    out.emit(handler, out.result(operands[0]), *sources, imm=imm)


@functools.cache
def _handler(name: str) -> tuple[str, int]:
    if found := re.fullmatch(r"s_cmp_([a-z]+)_(\w+)", name):
        return f"s_cmp_{found[2]}", PREDICATES[found[1]]
    if found := re.fullmatch(r"(s_bitcmp|s_lshl)(\d)(\w+)", name):
        return found[1] + found[3], int(found[2])
    if found := re.fullmatch(r"s_pack_([lh])([lh])_b32_b16", name):
        return "s_pack_b32_b16", (found[1] == "h") | (found[2] == "h") << 1
    return name, 0


def lower_on_exec(out: Emitter, instruction: Instruction) -> None:
    """Lower saveexec and wrexec, which combine a source with EXEC.

    The result of saveexec is the old EXEC, and that of wrexec the new one.
    """
    found = _ON_EXEC.fullmatch(instruction.name)
    assert found
    logic, kind, size = found.groups()
    result, operand = instruction.operands
    before = out.emit(f"s_mov_{size}", out.scalar_temporary(), _EXEC)
    sources = [out.scalar(operand, "q" if size == "b64" else "u"), _EXEC]
    if logic.endswith("not0"):
        sources.reverse()
    out.emit(f"s_{logic.replace('not0', 'not1')}_{size}", _EXEC, *sources)
    out.emit(f"s_mov_{size}", out.result(result), before if kind == "save" else _EXEC)


def lower_indexed_move(out: Emitter, instruction: Instruction) -> None:
    result, operand = instruction.operands
    from_index = instruction.name.startswith("s_movrels")
    handler = "move_from_indexed_scalar" if from_index else "move_to_indexed_scalar"
    if operand.kind != "scalar" and instruction.name.endswith("b64"):
        raise NotModelledError("this kind of operand")
    for word in range(2 if instruction.name.endswith("b64") else 1):
        reach = max(0, _LAST_SGPR + 1 - word - (operand if from_index else result).number)
        to, source = out.result(result) + 4 * word, out.scalar(operand) + 4 * word
        out.emit(handler, to, source, extra=reach)


def lower_float(out: Emitter, instruction: Instruction) -> None:
    """Lower scalar floating point, by running the vector handler on a temporary row."""
    name = re.sub(r"^(v_)?s_", "v_", instruction.name)
    operands = list(instruction.operands)
    if name.startswith("v_cmp"):
        mask = out.scalar_temporary()
        operands.insert(0, Operand("scalar", mask // 4))
        vector_alu.lower(out, replace(instruction, name=name, operands=operands), ALL_LANES)
        out.emit("s_cmp_u32", out.result(_SCC), mask, scalar_constant(0), imm=PREDICATES["ne"])
        return
    if name == "v_cvt_hi_f32_f16":
        name, operands[1] = "v_cvt_f32_f16", replace(operands[1], high=True)
    if name.startswith("v_fmac"):
        name, operands = name.replace("fmac", "fma"), [*operands, operands[0]]
    row: Place = out.prepare("splat", scalar_constant(0))
    result, operands[0] = operands[0], out.as_operand(row)
    vector_alu.lower(out, replace(instruction, name=name, operands=operands), ALL_LANES)
    out.emit("s_mov_b32", out.result(result), row)
