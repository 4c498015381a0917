# Families spell one instruction in different ways, and handlers have RDNA3's spelling without "nc".

# Regular expressions with their replacements, which are applied to a mnemonic in this order.
respellings:
  _(e32|e64|dpp|sdwa|e64_dpp)$: ""
  ^v_dual_: v_
  _num_: _
  _nc_: _
  ^(v_add|v_sub|v_subrev)[cb](?:_co)?_u32$: \1_co_ci_u32
  ^v_subbrev(_co)?_u32$: v_subrev_co_ci_u32
  ^(s_add|s_sub|s_addk|v_mad)_co_(?!ci): \1_
  ^s_add_co_ci_: s_addc_
  ^s_sub_co_ci_: s_subb_
  (and|or)n2: \1_not1
  (and|or)n1: \1_not0
  ffbh_u32: clz_i32_u32
  ffbl_b32: ctz_i32_b32
  ffbh_i32: cls_i32
  ff1_: ctz_
  flbit_i32_b: clz_i32_u
  flbit_i32(_i64)?$: cls_i32\1
  cvt_flr: cvt_floor
  cvt_rpi: cvt_nearest
  pkrtz: pk_rtz
  pknorm: pk_norm
  mul_legacy: mul_dx9_zero
  rcp_iflag: rcp
  (fma|mad)[am]k_: \1_
  dot2acc: dot2c
  accvgpr_(read|write|mov)(_b32)?: mov_b32
  dwordx16: b512
  dwordx8: b256
  dwordx4: b128
  dwordx3: b96
  dwordx2: b64
  dword: b32
  (load|lds)_ubyte: \1_u8
  sbyte: i8
  ushort: u16
  sshort: i16
  store_byte: store_b8
  short: b16
  ^ds_read: ds_load
  ^ds_write: ds_store
  ^(ds_load|ds_store)2st64: \1_2addr_stride64
  ^(ds_load|ds_store)2_: \1_2addr_
  ^ds_(wrxchg|storexchg)_: ds_swap_
  ^ds_cmpstore: ds_cmpswap
  _([a-z]\d+)_(d16(?:_hi)?)$: _\2_\1
  atomic_s(min|max)$: atomic_\1_i32
  atomic_s(min|max)_x2$: atomic_\1_i64
  atomic_u(min|max): atomic_\1
  atomic_f(min|max)$: atomic_\1_f32
  atomic_f(min|max)_x2$: atomic_\1_f64
  (atomic_[a-z]+)_x2$: \1_u64
  (atomic_[a-z]+)$: \1_u32

# Instructions for timing, power and caches. They do nothing here, as every access completes at once
# and in program order.
no_effect: >-
  s_wait(cnt|_)|[sv]_nop|s_delay_alu|s_clause|s_setprio|s_(set_)?inst_prefetch|s_prefetch_|s_version
  |s_[di]cache_(inv|wb)|s_gl1_inv|s_wakeup|s_(inc|dec)perflevel|s_ttracedata|buffer_wbl2|global_wb$

# Cache invalidations, which follow a load with acquire semantics. They act as fences.
fences: buffer_(gl[01]_inv|inv|wbinvl1)|global_(wb)?inv
