"""Finding the handler for a vector mnemonic, and emitting it under a wave's float modes."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass

from rocsmith.device.interpreter import modes
from rocsmith.device.interpreter.families import Family
from rocsmith.device.interpreter.micro_ops import REAL, Emitter, Place, bits_of, constant
from rocsmith.device.interpreter.syntax import NotModelledError

# The four bits of a predicate say whether it is true for less, equal, greater and unordered.
_TESTS = "f lt eq le gt lg ge o u nge nlg ngt nle neq nlt t"
PREDICATES = {name: bits for bits, name in enumerate(_TESTS.split())} | {"ne": 5, "tru": 15}
FLOAT_NAMES = {"h": "f16", "f": "f32", "d": "f64"}

_BF8, _FNUZ, _SATURATES = 1, 2, 4  # As in fp8.h.
_ACCUMULATING = re.compile(r"^(v_(?:fma|dot\d))c_|^v_mac_")
_UNAFFECTED_BY_DENORMAL_MODE = re.compile(r"v_cmp_class|v_mad_|v_dot")
_IGNORES_ROUNDING_MODE = re.compile(r"v_(rndne|rcp|rsq|sqrt|exp|log|sin|cos|dot\d|div_fixup)_")
# Where it does not saturate, signed arithmetic gives the same bits.
_SAME_AS_UNSIGNED = re.compile(r"^(v_add|v_sub|v_mad)_i(16|32)$")


@dataclass(frozen=True)
class Operation:
    handler: str
    imm: int = 0
    swaps_sources: bool = False
    accumulates: bool = False
    """The result's register is also the third source."""
    sets_exec: bool = False
    is_legacy: bool = False
    """The mnemonic has _legacy, which is how gfx9 names gfx8's version of the opcode."""


@functools.cache
def operation_named(name: str, *, saturates: bool = False) -> Operation:
    """Return a mnemonic's operation. `saturates` says whether it has the modifier clamp."""
    if found := re.fullmatch(r"v_cmp(x?)_([a-z]+)_([fiu]\d+)", name):
        sets_exec, test, type_ = bool(found[1]), found[2], found[3]
        if test == "class":
            return Operation(f"v_cmp_class_{type_}", sets_exec=sets_exec)
        return Operation(f"v_cmp_{type_}", PREDICATES[test], sets_exec=sets_exec)
    if found := re.fullmatch(r"v_cvt_f32_ubyte(\d)", name):
        return Operation("v_cvt_f32_ubyte", int(found[1]))
    is_legacy = name.endswith(("_legacy_f16", "_legacy_u16", "_legacy_i16"))
    handler = name.replace("_legacy", "") if is_legacy else name
    handler, accumulates = _ACCUMULATING.subn(lambda found: f"{found[1] or 'v_mad'}_", handler)
    handler = _SAME_AS_UNSIGNED.sub(r"\g<0>_clamp" if saturates else r"\1_u\2", handler)
    return Operation(
        handler.replace("subrev", "sub").replace("bf8", "fp8"),
        swaps_sources="subrev" in name,
        accumulates=bool(accumulates),
        is_legacy=is_legacy,
    )


def fp8_format(family: Family, name: str, mode: int = 0) -> int:
    """Return the handlers' number for this family's fp8, or for its bf8 if `name` has that."""
    kind = (_BF8 if "bf8" in name else 0) | (_FNUZ if family.fp8 == "fnuz" else 0)
    return kind | (_SATURATES if mode & modes.FP16_OVERFLOW else 0)


def compute(
    out: Emitter,
    handler: str,
    result: Place,
    sources: Sequence[Place],
    *,
    imm: int = 0,
    extra: int = 0,
    mask: Place | None = None,
    clamps: bool = False,
    scale: float = 1,
) -> None:
    """Emit a vector handler with the denormal and rounding modes, and the result's modifiers."""
    type_, source_types = out.handler(handler).result, out.handler(handler).sources
    has_denormal_mode = out.mode & modes.DENORMALS != modes.DENORMALS and _obeys_denormal_mode(
        out.family, handler
    )
    if has_denormal_mode:
        sources = [_flushed(out, *pair) for pair in zip(sources, source_types, strict=True)]
    if type_ not in REAL:
        if scale != 1:
            raise NotModelledError("a scaled integer")
        # In a comparison, clamp only raises an exception.
        handler = f"{handler.removesuffix('_clamp')}_clamp" if clamps and type_ != "m" else handler
        out.emit(handler, result, *sources, imm=imm, extra=extra, mask=mask)
        return
    if type_ == "h" and out.mode & modes.FP16_OVERFLOW:
        raise NotModelledError("the mode FP16_OVFL")
    rounding = modes.rounding(out.mode, type_)
    if rounding := 0 if not rounding or _IGNORES_ROUNDING_MODE.match(handler) else rounding:
        out.emit("set_rounding", imm=rounding)
    out.emit(handler, result, *sources, imm=imm, extra=extra, mask=mask)
    if scale != 1:
        _scale(out, result, type_, scale, mask)
    if rounding:
        out.emit("set_rounding")
    if clamps:
        clamp(out, result, type_, mask)
    if has_denormal_mode and modes.flushes_results(out.mode, type_):
        out.emit(f"flush_{FLOAT_NAMES[type_]}", result, result, mask=mask)


def clamp(out: Emitter, result: Place, type_: str, mask: Place | None = None) -> None:
    zeroes_nan = bool(out.mode & modes.DX10_CLAMP) or not out.family.has_ieee_mode
    out.emit(f"clamp_{FLOAT_NAMES[type_]}", result, result, imm=zeroes_nan, mask=mask)


def _obeys_denormal_mode(family: Family, handler: str) -> bool:
    if family.extremes_keep_denormals and handler.startswith(("v_min", "v_max", "v_med")):
        return False
    return not _UNAFFECTED_BY_DENORMAL_MODE.match(handler)


def _flushed(out: Emitter, source: Place, type_: str) -> Place:
    if type_ in REAL and modes.flushes_inputs(out.mode, type_):
        return out.prepare(f"flush_{FLOAT_NAMES[type_]}", source)
    return source


def _scale(out: Emitter, result: Place, type_: str, scale: float, mask: Place | None) -> None:
    """Emit an output modifier. Modes on which AMD's manuals and LLVM disagree are refused."""
    if out.mode & modes.IEEE or not modes.flushes_results(out.mode, type_):
        raise NotModelledError("an output modifier in this float mode")
    factor = constant(bits_of(scale, type_))
    out.emit(f"v_mul_{FLOAT_NAMES[type_]}", result, result, factor, mask=mask)
