"""The ways in which processors differ, beyond the instructions that they have."""

import functools
from dataclasses import dataclass
from typing import Any, Literal

from rocsmith.knowledge import known


@dataclass(frozen=True)
class Family:
    processor: str
    sramecc: bool
    """Whether SRAM ECC is on, in which case a 16-bit load clears the register's other half."""
    has_wave32: bool = False
    narrow_results: Literal["clear", "by-encoding", "keep"] = "keep"
    """What a 16-bit result does to its register's other half. On gfx9 only VOP3 opcodes keep it."""
    names_register_halves: bool = False
    """An operand can be v0.l or v0.h."""
    accumulators: Literal["none", "separate", "shared"] = "none"
    """Whether there are AGPRs, and whether they share one register file with the VGPRs."""
    packs_item_ids: bool = False
    """A wave starts with all three ids of a work-item in v0."""
    group_ids_in_ttmps: bool = False
    has_stack_offset: bool = True
    """A wave that has a stack starts with its offset in a scalar register."""
    has_ieee_mode: bool = True
    """The MODE register has the bits IEEE and DX10_CLAMP."""
    extremes_keep_denormals: bool = False
    """v_min and v_max ignore the denormal mode."""
    cmpx_has_result: bool = True
    """v_cmpx names a result, which it writes as well as EXEC."""
    permute_lanes: int = 64
    """How many lanes ds_permute and ds_bpermute can address in a wave of 64."""
    fp8: Literal["fnuz", "ocp"] = "ocp"
    matrices_flush_halves: bool = False
    """MFMA flushes denormal inputs of 16 bits, whatever the mode."""
    wmma_repeats_inputs: bool = False
    """WMMA expects a full copy of the matrices A and B in each group of 16 lanes."""
    most_memory_count: int = 63
    """The highest value of vmcnt or loadcnt."""
    most_lds_count: int = 15
    """The highest value of lgkmcnt or dscnt."""
    counts_stores: bool = True
    """vmcnt counts stores too, in order with the loads."""
    flat_counts_in_order: bool = False
    """A flat access keeps its place in both counters, whether it goes to memory or to LDS."""
    loads_write_in_order: bool = True
    """Two loads from memory into one register need no wait between them."""
    splits_counters: bool = False
    """The counters are loadcnt, dscnt and kmcnt, each with a wait of its own."""


@functools.cache
def family_of(processor: str, *, sramecc: bool) -> Family:
    facts: dict[str, Any] = {}
    for prefix, own in known("device/interpreter/families.yaml").items():
        if processor.startswith(prefix):
            facts |= own
    return Family(processor, sramecc, **facts)
