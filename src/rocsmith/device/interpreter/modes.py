"""A wave's mode: the bits of its MODE register that change what an instruction does."""

ROUNDING, DENORMALS = 0xF, 0xF0
DX10_CLAMP, IEEE, FP16_OVERFLOW = 1 << 8, 1 << 9, 1 << 23
MODELLED = ROUNDING | DENORMALS | DX10_CLAMP | IEEE | FP16_OVERFLOW

INDEXING_SHIFT = 28
INDEXING = 0xF << INDEXING_SHIFT
"""One bit for each operand that M0 indexes after s_set_gpr_idx_on: three sources and the result."""

STARTING = 0xFFFF_FFFF
"""A pseudo-mode, with which the interpreter asks for the ops that start a wave."""

_KEEPS_DENORMAL_INPUTS, _KEEPS_DENORMAL_RESULTS = 1, 2


def _field(mode: int, type_: str) -> int:
    """Return a type's two bits of a mode field: the low two for f32, the high two otherwise."""
    return (mode if type_ == "f" else mode >> 2) & 3


def rounding(mode: int, type_: str) -> int:
    """Return 0 for nearest even, 1 for up, 2 for down and 3 for towards zero."""
    return _field(mode, type_)


def flushes_inputs(mode: int, type_: str) -> bool:
    return not _field(mode >> 4, type_) & _KEEPS_DENORMAL_INPUTS


def flushes_results(mode: int, type_: str) -> bool:
    return not _field(mode >> 4, type_) & _KEEPS_DENORMAL_RESULTS
