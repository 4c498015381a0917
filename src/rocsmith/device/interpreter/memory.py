"""Lowering loads, stores and atomics, each to an op that checks addresses and one for the data."""

import functools
import re
from dataclasses import dataclass, replace

from rocsmith.device.interpreter import registers
from rocsmith.device.interpreter.micro_ops import Emitter, Place, constant, scalar_constant
from rocsmith.device.interpreter.registers import LANES, ROW_BYTES
from rocsmith.device.interpreter.syntax import NULL, Instruction, NotModelledError, Operand

_LOADS, _STORES, _IS_ATOMIC = 0, 0x100, 0x200  # As in addresses.c.
_COHERENCE = ("glc", "dlc", "sc0", "sc1", "scc", "scope")
"""A load with one of these can see what another work-group has written."""
_HINTS = ("slc", "nt", "nv", "th")
_TRANSPOSING = "load_tr_b128"
_TRANSFER = re.compile(
    r"(?P<verb>load|store)_(?P<lds>lds_)?(?P<pair>2addr_(?P<far>stride64_)?)?"
    r"(?P<d16>d16_(?P<high>hi_)?)?(?P<sign>[bui])(?P<bits>\d+)"
)
_WORD_SHIFT = 12
_ATOMIC = re.compile(
    r"(?:atomic_)?(?P<verb>\w+?)(?P<returns>_rtn)?_(?P<sign>b|u|i|b?f)(?P<bits>\d+)"
)


@dataclass(frozen=True)
class _Access:
    kind: int
    handler: str
    size: int
    pair_stride: int = 0
    """For an instruction with two addresses, the unit of its offsets."""
    d16: range | None = None
    """The half of the register that holds the data."""
    into_lds: bool = False
    returns: bool = False
    compares_first: bool = False
    """The value to compare with comes before the one to store."""


@functools.cache
def _access(name: str) -> _Access:
    """Parse a mnemonic without its first word, such as load_b32."""
    if name == _TRANSPOSING:
        return _Access(_LOADS, name, 16)
    if found := _TRANSFER.fullmatch(name):
        bits, loads = int(found["bits"]), found["verb"] == "load"
        sign = "b" if bits > 16 or not loads else found["sign"].replace("b", "u")
        return _Access(
            _LOADS if loads else _STORES,
            f"{found['verb']}_{sign}{bits}",
            bits // 8,
            pair_stride=bits // 8 * (64 if found["far"] else 1) if found["pair"] else 0,
            d16=(range(16, 32) if found["high"] else range(16)) if found["d16"] else None,
            into_lds=bool(found["lds"]),
        )
    if not (found := _ATOMIC.fullmatch(name)):
        raise NotModelledError("the operation")
    verb, sign = found["verb"], "u" if found["sign"] == "b" else found["sign"]
    return _Access(
        _IS_ATOMIC,
        f"atomic_{'cmpswap' if verb == 'cmpst' else verb}_{sign}{found['bits']}",
        max(4, int(found["bits"]) // 8),
        returns=bool(found["returns"]),
        compares_first=verb == "cmpst",
    )


def _take_cache_policy(instruction: Instruction) -> tuple[bool, bool]:
    """Return whether a load is coherent, and whether an atomic returns the old value."""
    modifiers = instruction.modifiers
    returns = "glc" in modifiers or "sc0" in modifiers or "RETURN" in modifiers.get("th", "")
    is_coherent = any(name in modifiers for name in _COHERENCE)
    for name in (*_COHERENCE, *_HINTS):
        modifiers.pop(name, None)
    return is_coherent, returns


def _point(
    out: Emitter, handler: str, access: _Access, offset: int, *sources: Place, word: int = 0
) -> None:
    """Emit this half's address op. `word` is added to a buffer's offset after that has wrapped."""
    extra = access.size | access.kind | word << _WORD_SHIFT
    out.emit(handler, LANES * out.half, *sources, imm=offset, extra=extra)


def _move(out: Emitter, access: _Access, data: Operand) -> None:
    """Emit the data op of a load or a store."""
    place = out.result(data)
    if access.kind == _STORES:
        is_high = access.d16 and access.d16.start
        out.emit(access.handler, 0, out.high_half(place) if is_high else place)
    elif access.d16:
        loaded = out.emit(access.handler, out.temporary())
        out.insert(place, loaded, access.d16, rest=constant(0) if out.family.sramecc else place)
    else:
        out.emit(access.handler, place)


def _transfer(
    out: Emitter, access: _Access, data: Operand, result: Operand | None, *, polls: bool
) -> None:
    """Emit the data op of any access. A cmpswap's comparand is in the registers after `data`."""
    if access.kind == _IS_ATOMIC:
        value = out.result(data)
        compared = value + access.size // 4 * ROW_BYTES if "cmpswap" in access.handler else value
        out.emit(access.handler, out.result(result) if result else out.temporary(), value, compared)
    else:
        _move(out, access, data)
    if polls and result:
        out.emit("note_poll", 0, out.result(result))


def _load_into_lds(out: Emitter, access: _Access, offset: int) -> None:
    """Emit a load whose data goes to LDS, at M0 + `offset` + the lane's slot."""
    loaded, size = out.emit(access.handler, out.temporary(4)), max(4, access.size)
    base = out.prepare("v_and_b32", out.vector(Operand("scalar", registers.M0)), constant(0x3FFFF))
    lanes = out.lane_table(range(LANES * out.half, LANES * (out.half + 1)))
    addresses = out.prepare("v_mad_u32_u24", lanes, constant(16 if size > 4 else 4), base)
    store = _access(f"store_b{8 * size}")
    _point(out, "address_in_lds", store, offset, addresses)
    out.emit(store.handler, 0, loaded)


def lower_flat(out: Emitter, instruction: Instruction) -> None:
    """Lower a flat, global or scratch instruction."""
    segment, _, name = instruction.name.partition("_")
    access, operands = _access(name), list(instruction.operands)
    if name == _TRANSPOSING and out.lanes > LANES:
        raise NotModelledError("a wave of 64")
    is_coherent, returns = _take_cache_policy(instruction)
    offset, base = instruction.take_number("offset"), NULL if segment == "flat" else operands.pop()
    has_result = returns if access.kind == _IS_ATOMIC else access.kind == _LOADS
    result = operands.pop(0) if has_result and not access.into_lds else None
    polls = segment != "scratch" and (is_coherent or returns)
    for _half in out.halves():
        addresses = out.vector(operands[0])
        if segment == "scratch":
            _point(out, "address_in_stack", access, offset, addresses, out.scalar(base))
        elif base.kind == "scalar":
            _point(out, "address_from_base", access, offset, addresses, out.scalar(base))
        else:
            _point(out, "address_flat", access, offset, addresses)
        if access.into_lds:
            _load_into_lds(out, access, offset)
        else:
            data = result if result and access.kind == _LOADS else operands[1]
            _transfer(out, access, data, result, polls=polls)


def lower_buffer(out: Emitter, instruction: Instruction) -> None:
    access = _access(instruction.name.removeprefix("buffer_"))
    is_coherent, returns = _take_cache_policy(instruction)
    offset, into_lds = instruction.take_number("offset"), instruction.take_flag("lds")
    instruction.take_flag("offen")
    data, (offsets, resource, scalar) = instruction.operands[0], instruction.operands[-3:]
    has_result = returns if access.kind == _IS_ATOMIC else access.kind == _LOADS
    # Each word of a store is checked against the buffer's length by itself.
    words = access.size // 4 if access.kind == _STORES and access.size > 4 else 1
    access = _access("store_b32") if words > 1 else access
    for _ in out.halves():
        sources = out.vector(offsets), out.scalar(resource), out.scalar(scalar)
        for word in range(words):
            _point(out, "address_in_buffer", access, offset, *sources, word=word)
            if into_lds:
                _load_into_lds(out, access, offset)
            else:
                result = data if has_result else None
                _transfer(out, access, data.plus(word), result, polls=is_coherent or returns)


def lower_lds(out: Emitter, instruction: Instruction) -> None:
    access, operands = _access(instruction.name.removeprefix("ds_")), list(instruction.operands)
    result = operands.pop(0) if access.kind == _LOADS or access.returns else None
    address, *data = operands
    if access.pair_stride:
        offsets = [instruction.take_number(f"offset{n}") * access.pair_stride for n in range(2)]
    else:
        offsets = [instruction.take_number("offset")]
    if result and access.kind == _LOADS:
        data = [result.plus(index * access.size // 4) for index in range(len(offsets))]
    for _ in out.halves():
        addresses = out.vector(address)
        if access.pair_stride and result and 0 <= address.number - result.number < result.count:
            addresses = out.prepare("v_mov_b32", addresses)
        for index, offset in enumerate(offsets):
            _point(out, "address_in_lds", access, offset, addresses)
            if access.kind != _IS_ATOMIC:
                _move(out, access, data[index])
                continue
            values = [out.result(data[0]), out.result(data[-1])]
            to = out.result(result) if result else out.temporary()
            out.emit(access.handler, to, *(values[::-1] if access.compares_first else values))


def lower_scalar(out: Emitter, instruction: Instruction) -> None:
    access = _access(instruction.name.removeprefix("s_"))
    is_coherent, returns = _take_cache_policy(instruction)
    data, base, further = instruction.operands
    offset = instruction.take_number("offset")
    if further.kind != "scalar":
        further, offset = NULL, offset + further.number
    if access.kind != _LOADS or is_coherent:
        access = replace(access, returns=returns or access.kind == _LOADS)
        _in_one_lane(
            out, access, data, base=out.scalar(base), further=out.vector(further), offset=offset
        )
        return
    to = out.result(data)
    out.emit(
        "load_scalars", to, out.scalar(base), out.scalar(further), imm=offset, extra=access.size
    )
    if access.handler in {"load_i8", "load_i16"}:
        out.emit(f"s_sext_i32_{access.handler.removeprefix('load_')}", to, to)


def _in_one_lane(
    out: Emitter, access: _Access, data: Operand, base: Place, further: Place, offset: int
) -> None:
    """Emit a scalar store, atomic or coherent load, by using the vector op on a single lane."""
    lane = out.emit("s_mov_b32", out.scalar_temporary(), scalar_constant(1))
    rows, piece = out.temporary(data.count), min(access.size, 16)
    for word in range(data.count):
        out.prepare("splat", out.scalar(data.plus(word)), into=rows + word * ROW_BYTES)
    handler = access.handler if piece == access.size else "load_b128"
    for start in range(0, access.size, piece):
        own = rows + start // 4 * ROW_BYTES
        kind = piece | access.kind
        out.emit("address_from_base", 0, further, base, imm=offset + start, extra=kind, mask=lane)
        out.emit(handler, own, own, own + piece // 4 * ROW_BYTES, mask=lane)
    if access.returns and access.kind != _STORES:
        out.emit("note_poll", 0, rows, mask=lane)
        for word in range(max(1, access.size // 4)):
            out.emit("s_mov_b32", out.result(data) + 4 * word, rows + word * ROW_BYTES)
