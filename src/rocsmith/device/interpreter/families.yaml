# How processors differ, for the lowering. families.py describes each key. A processor takes the
# facts of every entry that is a prefix of its name, in this order. LLVM knows its instructions.

gfx8:
  narrow_results: clear
  extremes_keep_denormals: true
  most_memory_count: 15
gfx9:
  narrow_results: by-encoding
gfx908:
  accumulators: separate
gfx90a:
  accumulators: shared
  packs_item_ids: true
  matrices_flush_halves: true
gfx94: &cdna3
  accumulators: shared
  packs_item_ids: true
  has_stack_offset: false
  fp8: fnuz
gfx95:
  <<: *cdna3
  fp8: ocp

gfx10: &rdna
  has_wave32: true
  cmpx_has_result: false
  permute_lanes: 32
  most_lds_count: 63
  counts_stores: false
  flat_counts_in_order: true
gfx11: &rdna3
  <<: *rdna
  packs_item_ids: true
  has_stack_offset: false
  names_register_halves: true
  wmma_repeats_inputs: true
gfx12:
  <<: *rdna3
  permute_lanes: 64
  wmma_repeats_inputs: false
  has_ieee_mode: false
  group_ids_in_ttmps: true
  loads_write_in_order: false
  splits_counters: true
