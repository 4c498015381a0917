"""Describing an instruction's registers and counters, for the check of waits in waits.c.

Where it is not plain how much of a register an instruction uses, the description errs on the side
that raises no alarm.
"""

import functools
import re
import struct
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rocsmith.device.interpreter import counters, modes, registers
from rocsmith.device.interpreter.families import Family
from rocsmith.device.interpreter.syntax import Instruction, Operand

# Usage and its flags, as in waits.h.
_HEAD, _MOST_OPERANDS = struct.Struct("<4B2H"), 8
_OPERANDS = struct.Struct(f"<{_MOST_OPERANDS}I")
_FIRST_VECTOR, _REGISTERS = 128, 640
_LOW, _HIGH, _WHOLE, _WRITTEN, _LOADED, _EVERY_LANE, _ONE_LANE, _INDEXED = 1, 2, 3, 4, 8, 16, 32, 64
_IS_FLAT, _FLAT_IN_ORDER, _WRITES_IN_ORDER, _ARGUMENT_IS_SCALAR = 1, 2, 4, 8
_ALWAYS_FOLLOWED, _FILLS_LDS = 16, 32

_PLAIN = _HEAD.pack(0, *counters.UNLIMITED, 0, 0)
_PADDING = [0] * _MOST_OPERANDS
NOTHING = _PLAIN + _OPERANDS.pack(*_PADDING)
"""The usage of an instruction that has no registers."""

_READS_FIRST = re.compile(
    r"s_(cmp|bitcmp|bitset|setpc|setreg|set_gpr|cmov|addk|mulk|fmac|sleep|wait|store|atomic)"
    r"|v_(pk_)?(fmac|mac)_|v_dot\dc|v_swap|v_permlane\d+_swap|(ds|buffer|global|scratch|flat)_"
)
_HAS_CARRY = re.compile(r"v_\w+_co_|v_mad_[iu]64_|v_div_scale")
_READS_VCC = re.compile(r"s_cbranch_vcc|v_div_fmas|v_cndmask")
_NARROW = re.compile(r"v_(?!pk_|dot|mfma|wmma|permlane)\w*([fiub]16|_mix)")
_SELECTED = {"DWORD": _WHOLE, "WORD_1": _HIGH, "BYTE_2": _HIGH, "BYTE_3": _HIGH}

_Uses = list[tuple[Operand, int]]
"""Operands, each with its flags."""


class _Form(NamedTuple):
    """What a mnemonic says of its operands."""

    flags: tuple[int, ...]
    is_plain: bool
    """Whether those flags are all there is to say, if the instruction has no modifier."""


@functools.cache
def _form(name: str, count: int, cmpx_has_result: bool) -> _Form:
    results = 1
    if _READS_FIRST.match(name) or (name.startswith("v_cmpx") and not cmpx_has_result):
        results = 0
    elif _HAS_CARRY.match(name) or (count == 4 and re.match(r"v_(add|sub|subrev)_u32", name)):
        results = 2
    ignores_exec = re.match(r"s_|v_(mfma|wmma|readlane|writelane)", name)
    own = _WHOLE | _EVERY_LANE if ignores_exec else _WHOLE
    is_special = (
        _NARROW.match(name)
        or _READS_VCC.match(name)
        or re.match(r"s_wait|[sv]_movrel|v_(read|write)lane|(ds|buffer|global|scratch|flat)_", name)
        or counters.access_of(name, counts_stores=True, returns=True)
    )
    flags = tuple(own | _WRITTEN if index < results else own for index in range(count))
    return _Form(flags, not is_special)


class Usage:
    """Collects the usage of one instruction, or of both parts of a VOPD pair."""

    def __init__(self, family: Family, lanes: int, mode: int) -> None:
        self._family, self._lanes, self._mode = family, lanes, mode
        self._head = _PLAIN
        self._operands: list[int] = []

    def packed(self) -> bytes:
        return self._head + _OPERANDS.pack(*(self._operands + _PADDING)[:_MOST_OPERANDS])

    def add(self, instruction: Instruction, text: str) -> None:
        """Add an instruction whose modifiers have not been consumed yet."""
        operands, add = instruction.operands, self._operands.append
        all_flags, is_plain = _form(instruction.name, len(operands), self._family.cmpx_has_result)
        uses: Iterable[tuple[Operand, int]] = zip(operands, all_flags)  # noqa: B905 (it is slower)
        if not is_plain or instruction.modifiers or self._mode & modes.INDEXING:
            uses = self._refined(instruction, text, list(uses))
        for operand, flags in uses:
            if (kind := operand.kind) == "vector":
                first, count = _FIRST_VECTOR + operand.number, operand.count
                if first + count <= _REGISTERS:
                    add(first | count << 16 | flags << 24)
            elif kind == "scalar" and operand.number < _FIRST_VECTOR:
                own = flags | _WHOLE | _EVERY_LANE if flags & _WRITTEN else flags | _WHOLE
                add(operand.number | operand.count << 16 | own << 24)

    def _refined(self, instruction: Instruction, text: str, uses: _Uses) -> _Uses:
        name, family = instruction.name, self._family
        if name.startswith("s_wait"):
            limits = counters.awaited(family, name, text, instruction.word)
            if limits != counters.UNLIMITED:
                flags, added = _argument(uses[0][0]) if len(uses) == 2 else (0, 0)
                self._head = _HEAD.pack(0, *limits, flags | _ALWAYS_FOLLOWED, added)
            return uses
        modifiers = instruction.modifiers
        returns = "glc" in modifiers or "sc0" in modifiers or "RETURN" in modifiers.get("th", "")
        if access := counters.access_of(name, counts_stores=family.counts_stores, returns=returns):
            return self._accessing(instruction, access, uses)
        if name.startswith(("v_readlane", "v_writelane")):
            self._head = _HEAD.pack(0, *counters.UNLIMITED, *_argument(uses[2][0]))
            index = 1 if name.startswith("v_readlane") else 0
            uses[index] = uses[index][0], uses[index][1] | _ONE_LANE
            return uses
        if "_movrel" in name or (name == "v_mov_b32" and self._mode & modes.INDEXING):
            self._head = _HEAD.pack(0, *counters.UNLIMITED, _ALWAYS_FOLLOWED, 0)
            return _indexed(name, self._mode, uses)
        if name.startswith("v_"):
            uses = _selected(instruction, uses)
        if _READS_VCC.match(name) and not (name.startswith("v_cndmask") and len(uses) == 4):
            vcc = Operand("scalar", registers.VCC, count=self._lanes // registers.LANES)
            uses.append((vcc, _WHOLE | _EVERY_LANE if name.startswith("s_") else _WHOLE))
        return uses

    def _accessing(self, instruction: Instruction, access: counters.Access, uses: _Uses) -> _Uses:
        name, family = instruction.name, self._family
        fills_lds = "_lds_" in name or "lds" in instruction.modifiers
        has_result = access.has_result and not fills_lds
        flags, high_words = _ALWAYS_FOLLOWED | _FILLS_LDS if fills_lds else _ALWAYS_FOLLOWED, 0
        if family.loads_write_in_order:
            flags |= _WRITES_IN_ORDER
        if name.startswith("flat_"):
            flags |= _IS_FLAT | _FLAT_IN_ORDER if family.flat_counts_in_order else _IS_FLAT
            high_words = uses[1 if has_result else 0][0].number + 1
        self._head = _HEAD.pack(access.queues, *counters.capacities(family), flags, high_words)
        half = _HIGH if "d16_hi" in name else _LOW
        if "store" in name and name.endswith(("b8", "b16")):
            data = 0 if name.startswith("buffer_") else 1
            uses[data] = uses[data][0], half
        if not has_result:
            # Up to gfx90a, a load into LDS names a register that it does not use.
            return uses[-3:] if fills_lds else uses
        result, own = uses[0]
        if "d16" in name and not family.sramecc:
            own = half
        if not name.startswith(("buffer_atomic", "s_atomic")):
            del uses[0]
        elif "cmpswap" in name:
            result = Operand(result.kind, result.number, count=result.count // 2)
        return [(result, own | _WRITTEN | _LOADED), *uses]


def _argument(operand: Operand) -> tuple[int, int]:
    """Return the flags and the argument that stand for a lane's number, or for a count."""
    if operand.kind == "scalar":
        return _ARGUMENT_IS_SCALAR, operand.number
    return 0, operand.number & 63


def _indexed(name: str, mode: int, uses: _Uses) -> _Uses:
    (result, written), (source, read) = uses
    if name == "v_mov_b32":
        sides = mode >> modes.INDEXING_SHIFT
        from_index, to_index = bool(sides & 1) and source.kind == "vector", bool(sides & 8)
    else:
        letters = name.removesuffix("_b32").removesuffix("_b64").partition("movrel")[2]
        from_index, to_index = "s" in letters, "d" in letters
    return [
        (result, written | _INDEXED if to_index else written),
        (source, read | _INDEXED if from_index else read),
    ]


def _selected(instruction: Instruction, uses: _Uses) -> _Uses:
    """Narrow the operands of vector arithmetic to the parts that it selects."""
    name, modifiers = instruction.name, instruction.modifiers
    if "src0_sel" in modifiers:
        # An accumulator is read, but comes before the sources.
        sources = iter(("dst_sel",) * ("mac_" in name) + ("src0_sel", "src1_sel", "", ""))
        selectors = ["dst_sel" if flags & _WRITTEN else next(sources) for _, flags in uses]
        halves = [_SELECTED.get(modifiers.get(key, "DWORD"), _LOW) for key in selectors]
    elif name.startswith("v_pk_") and modifiers:
        picks = _picks(modifiers, "op_sel", 0), _picks(modifiers, "op_sel_hi", 1)
        if name == "v_pk_mov_b32":
            picks = picks[0], picks[0]
        parts = [_WHOLE, *(1 << low | 1 << high for low, high in zip(*picks, strict=True))]
        if name.endswith("32"):
            return [
                (operand if part == _WHOLE else operand.plus(part - 1), flags)
                for (operand, flags), part in zip(uses, parts, strict=False)
            ]
        halves = parts
    elif _NARROW.match(name):
        picks_high = _picks(modifiers, "op_sel", 0)
        highs = ["mixhi" in name or picks_high[min(len(uses) - 1, 3)], *picks_high]
        pairs = zip(uses, highs, strict=False)
        halves = [_HIGH if operand.high or is_high else _LOW for (operand, _), is_high in pairs]
    else:
        return uses
    return [(own, flags & ~_WHOLE | half) for (own, flags), half in zip(uses, halves, strict=False)]


def _picks(modifiers: dict[str, str], name: str, default: int) -> Sequence[int]:
    """Return four bits from a modifier such as op_sel:[1,0]."""
    return [*map(int, modifiers.get(name, "")[1::2]), *[default] * 4][:4]


def register_name(number: int) -> str:
    """Return the name of a register, as waits.c numbers them."""
    if number >= _FIRST_VECTOR:
        file, index = divmod(number - _FIRST_VECTOR, registers.AGPRS)
        return f"{'va'[file]}{index}"
    return {registers.VCC: "vcc_lo", registers.VCC + 1: "vcc_hi"}.get(number, f"s{number}")
