"""The layout of a wave's registers in memory. It must match native/interpreter/wave.h."""

LANES = 32
ROW_BYTES = 4 * LANES
_SCALARS, _ROWS = 256, 640

# Scalars. Those below SCC have the numbers that they have in machine code.
FLAT_SCRATCH, VCC, TTMPS, M0, EXEC, SCC = 102, 106, 108, 124, 126, 128
ALL_LANES = 130
"""Holds a mask of every lane."""
SINK = 132
"""Where results that are written to `null` go. It has room for 16 words."""
SCALAR_TEMPORARIES = range(176, _SCALARS)
LAUNCH_VALUES = 160

# Each half has temporary rows, then the VGPRs, and then the AGPRs.
TEMPORARY_ROWS = 128
AGPRS = 256
"""The number that the first AGPR has among the vector registers."""

NAMED = {
    "vcc": VCC,
    "vcc_lo": VCC,
    "vcc_hi": VCC + 1,
    "exec": EXEC,
    "exec_lo": EXEC,
    "exec_hi": EXEC + 1,
    "m0": M0,
    "src_scc": SCC,
    "flat_scratch": FLAT_SCRATCH,
    "flat_scratch_lo": FLAT_SCRATCH,
    "flat_scratch_hi": FLAT_SCRATCH + 1,
}

LDS_APERTURE, STACK_APERTURE = 1 << 48, 2 << 48  # Also in interface.h.
APERTURES = {
    "src_shared_base": LDS_APERTURE,
    "src_shared_limit": LDS_APERTURE + 0xFFFF_FFFF,
    "src_private_base": STACK_APERTURE,
    "src_private_limit": STACK_APERTURE + 0xFFFF_FFFF,
}


def scalar_place(number: int) -> int:
    return 4 * number


def row_place(half: int, row: int) -> int:
    return 4 * _SCALARS + (half * _ROWS + row) * ROW_BYTES


def vector_place(half: int, number: int) -> int:
    return 4 * _SCALARS + (half * _ROWS + TEMPORARY_ROWS + number) * ROW_BYTES
