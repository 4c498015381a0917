"""Lowering an instruction's text to micro-ops. An unmodelled one becomes an op that stops."""

import functools
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from rocsmith.device.interpreter import (
    control,
    lanes,
    matrices,
    memory,
    modes,
    packed,
    registers,
    scalar_alu,
    syntax,
    vector_alu,
)
from rocsmith.device.interpreter.families import Family
from rocsmith.device.interpreter.micro_ops import Emitter, Handler
from rocsmith.device.interpreter.syntax import SPELLINGS, Instruction, NotModelledError
from rocsmith.device.interpreter.usage import NOTHING, Usage

_Lower = Callable[[Emitter, Instruction], None]


def _lower_nothing(_out: Emitter, instruction: Instruction) -> None:
    instruction.modifiers.clear()


def _lower_move(out: Emitter, instruction: Instruction) -> None:
    (lanes.lower_indexed_move if out.mode & modes.INDEXING else vector_alu.lower)(out, instruction)


# The first pattern that matches the start of a mnemonic picks its lowering.
_KINDS: dict[str, _Lower] = {
    SPELLINGS["no_effect"].replace(" ", ""): _lower_nothing,
    SPELLINGS["fences"]: control.lower_fence,
    r"s_branch": control.lower_branch,
    r"s_cbranch_(scc|vcc|exec)": control.lower_conditional_branch,
    r"s_(getpc|setpc|swappc|call)_b64": control.lower_call,
    r"s_endpgm$": control.lower_end,
    r"v_illegal|s_code_end": control.lower_illegal,
    r"s_trap": control.lower_trap,
    r"s_sethalt": control.lower_halt,
    r"s_barrier(_signal|_wait)?$": control.lower_barrier,
    r"ds_gws_barrier": control.lower_grid_barrier,
    r"s_sleep": control.lower_sleep,
    r"s_mem(real)?time": control.lower_clock,
    r"s_sendmsg(_rtn_b\d+)?$": control.lower_message,
    r"s_getreg_b32": control.lower_get_register,
    r"s_setreg_": control.lower_set_register,
    r"s_(round|denorm)_mode": control.lower_float_mode,
    r"s_set_gpr_idx_(on|off|idx)": control.lower_indexing,
    r"s_(load|store|atomic)_": memory.lower_scalar,
    r"s_\w+_(save|wr)exec_": scalar_alu.lower_on_exec,
    r"s_movrel[sd]_b": scalar_alu.lower_indexed_move,
    r"v_s_|s_\w*_f(16|32)": scalar_alu.lower_float,
    r"s_": scalar_alu.lower,
    r"v_(mfma|wmma)_": matrices.lower,
    r"v_read(first)?lane_b32": lanes.lower_read_lane,
    r"v_writelane_b32": lanes.lower_write_lane,
    r"v_permlanex?16_(var_)?b32": lanes.lower_permlane16,
    r"v_permlane64_b32": lanes.lower_permlane64,
    r"v_permlane(16|32)_swap_b32": lanes.lower_permlane_swap,
    r"v_swap_b": lanes.lower_swap,
    r"v_movrel(s|d|sd)_b32": lanes.lower_indexed_move,
    r"v_mov_b32": _lower_move,
    r"v_pk_mov_b32": packed.lower_pair_move,
    r"v_pk_": packed.lower_pair,
    r"v_cvt_pk_f16_f32": packed.lower_pair_of_halves,
    r"v_(fma|mad)_mix": packed.lower_mix,
    r"v_dot\dc?_[fiu]32_": packed.lower_dot,
    r"v_": vector_alu.lower,
    r"ds_b?permute_b32": lanes.lower_permute,
    r"ds_swizzle_b32": lanes.lower_swizzle,
    r"ds_": memory.lower_lds,
    r"buffer_": memory.lower_buffer,
    r"(flat|global|scratch)_": memory.lower_flat,
}


class Lowered(NamedTuple):
    ops: bytes
    ends_run: bool = True
    vgprs: int = 0
    """How many VGPRs a kernel must declare to use the instruction."""
    agprs: int = 0
    lacks: str = ""
    """The feature that is not modelled, if any. The ops then only stop the wave."""
    usage: bytes = NOTHING


@dataclass(frozen=True)
class Lowering:
    """Lowers instructions for one kind of wave in one mode."""

    handlers: Mapping[str, Handler]
    family: Family
    lanes: int
    mode: int

    def emitter(self) -> Emitter:
        return Emitter(self.handlers, self.family, self.lanes, self.mode)

    def only(self, handler: str, lacks: str = "") -> Lowered:
        """Return a lowering that consists of one op with no operands."""
        out = self.emitter()
        out.emit(handler)
        return Lowered(out.ops(), lacks=lacks)

    def lower(self, text: str, code: bytes) -> Lowered:
        """Lower an instruction, or a VOPD pair, whose two parts read before either writes."""
        out, vgprs, agprs = self.emitter(), 0, 0
        usage = Usage(self.family, self.lanes, self.mode)
        try:
            for part in text.split(" :: "):
                instruction = syntax.parse(part, code)
                for operand in instruction.operands:
                    if operand.kind == "vector" and operand.number < registers.AGPRS:
                        vgprs = max(vgprs, operand.number + operand.count)
                    elif operand.kind == "vector":
                        agprs = max(agprs, operand.number + operand.count - registers.AGPRS)
                usage.add(instruction, part)
                _kind_of(instruction.name)(out, instruction)
                if instruction.modifiers:
                    raise NotModelledError(f"the modifier {next(iter(instruction.modifiers))}")
        except NotModelledError as error:
            return self.only("not_modelled", str(error))
        except (LookupError, ValueError):  # The operands are not as the lowering expects.
            return self.only("not_modelled", "this form")
        return Lowered(out.ops(), out.ends_run, vgprs, agprs, usage=usage.packed())


@functools.cache
def _kind_of(name: str) -> _Lower:
    for pattern, lower in _KINDS.items():
        if re.match(pattern, name):
            return lower
    raise NotModelledError("the operation")
