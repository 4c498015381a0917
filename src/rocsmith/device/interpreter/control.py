"""Lowering branches, calls, barriers, messages, traps and the hardware registers."""

from rocsmith.device.interpreter import modes, registers
from rocsmith.device.interpreter.micro_ops import Emitter, Place, scalar_constant
from rocsmith.device.interpreter.registers import LANES, scalar_place
from rocsmith.device.interpreter.syntax import Instruction, NotModelledError

_CONDITIONS = {"scc": registers.SCC, "vcc": registers.VCC, "exe": registers.EXEC}
_DEBUG_TRAP = 3
# The nanoseconds in a tick of the shader's clock, and of the constant one.
_CYCLE, _REAL_TIME_TICK = 1, 10


def _branch_distance(instruction: Instruction) -> int:
    return 4 + 4 * ((instruction.word & 0xFFFF ^ 0x8000) - 0x8000)


def lower_branch(out: Emitter, instruction: Instruction) -> None:
    out.emit("jump", imm=_branch_distance(instruction))
    out.ends_run = True


def lower_conditional_branch(out: Emitter, instruction: Instruction) -> None:
    condition = instruction.name.removeprefix("s_cbranch_")
    low = _CONDITIONS[condition[:3]]
    high = low + 1 if out.lanes > LANES and low != registers.SCC else low
    handler = "jump_unless_zero" if condition.endswith(("nz", "1")) else "jump_if_zero"
    out.emit(handler, 0, scalar_place(low), scalar_place(high), imm=_branch_distance(instruction))


def lower_call(out: Emitter, instruction: Instruction) -> None:
    """Lower s_getpc (read the next address), s_setpc (jump), and s_swappc and s_call (both)."""
    name, operands = instruction.name, instruction.operands
    target = out.scalar_temporary()
    if name in {"s_setpc_b64", "s_swappc_b64"}:
        out.emit("s_mov_b64", target, out.scalar(operands[-1], "q"))
    if name != "s_setpc_b64":
        out.emit("read_address", out.result(operands[0]), imm=len(instruction.code))
    if name == "s_call_b64":
        out.emit("jump", imm=_branch_distance(instruction))
    elif name != "s_getpc_b64":
        out.emit("jump_to_address", 0, target)
    out.ends_run = name == "s_setpc_b64"


def lower_end(out: Emitter, _instruction: Instruction) -> None:
    out.emit("end_wave")
    out.ends_run = True


def lower_illegal(out: Emitter, _instruction: Instruction) -> None:
    out.emit("illegal")
    out.ends_run = True


def lower_trap(out: Emitter, instruction: Instruction) -> None:
    """Lower s_trap. A debug trap does nothing, as on a card with no debugger attached."""
    if instruction.word & 0xFF != _DEBUG_TRAP:
        out.emit("trap")
        out.ends_run = True


def lower_halt(out: Emitter, instruction: Instruction) -> None:
    if instruction.word & 1:
        out.emit("trap")


def lower_barrier(out: Emitter, instruction: Instruction) -> None:
    """Lower a barrier. gfx12 splits it into signal and wait, and here only the wait acts."""
    if any(operand.number & 0xFFFF != 0xFFFF for operand in instruction.operands):
        raise NotModelledError("a barrier other than the work-group's")
    if instruction.name != "s_barrier_signal":
        out.emit("group_barrier")


def lower_grid_barrier(out: Emitter, instruction: Instruction) -> None:
    instruction.take_flag("gds")
    count = out.scalar_temporary()
    out.emit("read_first_lane", count, out.whole_wave(instruction.operands[0]))
    out.emit("arrive_at_grid_barrier", 0, count)
    out.emit("wait_at_grid_barrier")


def lower_sleep(out: Emitter, _instruction: Instruction) -> None:
    out.emit("doze")


def lower_fence(out: Emitter, instruction: Instruction) -> None:
    instruction.modifiers.clear()  # They only name the scope, which makes no difference here.
    out.emit("fence")


def lower_clock(out: Emitter, instruction: Instruction) -> None:
    tick = _CYCLE if instruction.name == "s_memtime" else _REAL_TIME_TICK
    out.emit("read_clock", out.result(instruction.operands[0]), imm=tick)


# Messages

_INTERRUPT, _RELEASE_REGISTERS, _GET_REAL_TIME = 1, 3, 0x83


def lower_message(out: Emitter, instruction: Instruction) -> None:
    message = instruction.word & 0xFF
    if message == _INTERRUPT:
        out.emit("interrupt_host")
    elif message == _GET_REAL_TIME:
        ticks = out.emit("read_clock", out.scalar_temporary(), imm=_REAL_TIME_TICK)
        out.emit(f"s_mov_{instruction.name[-3:]}", out.result(instruction.operands[0]), ticks)
    elif message != _RELEASE_REGISTERS:
        raise NotModelledError("this message")


# Hardware registers

_MODE, _MEMORY_BASES, _CYCLES, _CYCLES_HIGH = 1, 15, 29, 30
_LOCATION = {4, 20, 23, 24}
"""The registers that say where a wave runs. They read as 0, the first compute unit."""
_FLAT_SCRATCH, _SCHEDULING = {20, 21}, 26


def _hardware_field(instruction: Instruction) -> tuple[int, int, int]:
    """Return the register's number, and the field's first bit and width."""
    word = instruction.word
    return word & 63, word >> 6 & 31, (word >> 11 & 31) + 1


def lower_get_register(out: Emitter, instruction: Instruction) -> None:
    register, first, width = _hardware_field(instruction)
    if register == _MODE:
        whole = scalar_constant(out.mode & modes.MODELLED)
    elif register == _MEMORY_BASES:
        whole = scalar_constant(registers.LDS_APERTURE >> 32 | registers.STACK_APERTURE >> 48)
    elif register in {_CYCLES, _CYCLES_HIGH}:
        whole = out.emit("read_clock", out.scalar_temporary(), imm=_CYCLE)
        whole += 4 if register == _CYCLES_HIGH else 0
    elif register in _LOCATION:
        whole = scalar_constant(0)
    else:
        raise NotModelledError("this hardware register")
    field = scalar_constant(first | width << 16)
    _keeping_scc(out, "s_bfe_u32", out.result(instruction.operands[0]), whole, field)


def lower_set_register(out: Emitter, instruction: Instruction) -> None:
    register, first, width = _hardware_field(instruction)
    if register in _FLAT_SCRATCH or register == _SCHEDULING:
        return
    if register != _MODE:
        raise NotModelledError("this hardware register")
    value = out.scalar(instruction.operands[1])
    moved = out.emit("s_mul_i32", out.scalar_temporary(), value, scalar_constant(1 << first))
    _set_mode(out, moved, ((1 << width) - 1 << first) & modes.MODELLED)


def lower_float_mode(out: Emitter, instruction: Instruction) -> None:
    value = instruction.word & 15
    field = modes.ROUNDING if instruction.name == "s_round_mode" else modes.DENORMALS
    _set_mode(out, scalar_constant(value | value << 4), field)


def lower_indexing(out: Emitter, instruction: Instruction) -> None:
    indexed = 0
    if instruction.name != "s_set_gpr_idx_off":
        indexed, m0 = instruction.word >> 8 & 15, scalar_place(registers.M0)
        _keeping_scc(
            out, "s_and_b32", m0, out.scalar(instruction.operands[0]), scalar_constant(255)
        )
    if instruction.name != "s_set_gpr_idx_idx":
        _set_mode(out, scalar_constant(indexed << modes.INDEXING_SHIFT), modes.INDEXING)


def _set_mode(out: Emitter, value: Place, field: int) -> None:
    out.emit("set_mode", 0, value, scalar_constant(field))
    out.ends_run = True


def _keeping_scc(out: Emitter, handler: str, result: Place, *sources: Place) -> None:
    """Emit a scalar op, and undo its effect on SCC."""
    scc = scalar_place(registers.SCC)
    saved = out.emit("s_mov_b32", out.scalar_temporary(), scc)
    out.emit(handler, result, *sources)
    out.emit("s_mov_b32", scc, saved)
