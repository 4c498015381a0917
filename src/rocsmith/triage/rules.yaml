# What triage knows besides the catalogue's signatures. Patterns are regular expressions.

# A target's name, which a compute-unit count may follow with no gap: gfx90a6e.kdb.
gfx: 'gfx(?:9\d[0-9a-f]|[6-8]\d\d|1\d\d[0-9a-f])'
# Text that tells the target, the surest first. $GFX is the name.
target:
  - '(?:for GPU arch ?:|not supported on|not found for device|Raw device name:|Device name:) *($GFX)'
  - 'amdhsa--($GFX)\S* - \[Not Found\]'
  - '(?:Cannot read|Could not load|No paths matched) \S*?($GFX)'
  - '(?:when compiling for |set_isa_name.{0,80}amdhsa--|AMDGPU ISA: *|gcnArchName\W{1,4})($GFX)'
  - '($GFX)\w*\.(?:u?kdb|HIP\.|OpenCL\.|u?db\b)'
  - '(?:AMD arch: |GPU models and configuration:.{0,80}\(|Device \d+: .{0,80}, )($GFX)'
# Failing those, the name that is mentioned first, apart from in these.
not_the_target: '$GFX\w*\.k?tn\.model|TensileLibrary\w*$GFX|\[code object[^\n]{0,200}|hip\w*-amdgcn-amd-amdhsa--$GFX|$GFX(?:(?::\w+[+-]){0,2}[;,''" ]{1,4}$GFX){2,}'
# Failing that, a product.
product: '(?i)\b(?:RX ?\d{3,4}(?: ?(?:XTX|XT|GRE|M|S))?|MI ?\d{2,3}[AX]?|Radeon (?:VII|\d{3}M|\d{4}S)|W\d{4})\b'

# Signs of a failure that say nothing of its cause.
symptoms: 'miopenStatus[A-Z]\w+Error|MIOpen Error|Segmentation fault|core dumped|Traceback \(most|HIP error|GPU Hang|terminate called'
logging: MIOPEN_ENABLE_LOGGING=1 MIOPEN_ENABLE_LOGGING_CMD=1 MIOPEN_LOG_LEVEL=6 AMD_LOG_LEVEL=3 ROCBLAS_LAYER=1

# The names of ROCm's packages in any distribution, and of the wheels that carry it.
packages: '(?:python3?-)?(?:lib)?(?:_?rocm|roc(?:blas|rand|solver|sparse|fft|prim|thrust|tracer|profiler|alution|wmma|r-|t-)|miopen|migraphx|rccl|hip|hsa|amdhip|amd-comgr|comgr|composable|half\b|torch|pytorch|tensorflow|jax|triton|onnxruntime)'
# The ROCm release in a version, by the first that fits.
releases:
  - 'rocm(\d+)\.(\d+)'
  - '\.([3-9])([01]\d)\d\d(?:[-.~+]|$)'
# These have the release as their version, where a distribution has packaged them.
versioned_by_release: '(?:lib)?(?:_?rocm(?!-smi\d|_smi)|roc|miopen|migraphx|rccl|hip|hsa|amdhip|amd-comgr|comgr|composable)'
# What programs say of themselves.
components:
  MIOpen: 'MIOpen (?:runtime )?version:? (\d+\.\d+\.\d+)'
  HIP: 'HIP (?:runtime )?version ?: (\d+\.\d+[.\d]*\d)'
  PyTorch: 'PyTorch version: (\d[\w.+]+)'
  ROCm: '(?:/opt/rocm-|ROCm [Vv]ersion:? )(\d+\.\d+(?:\.\d+)?)'
