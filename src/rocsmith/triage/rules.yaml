# What triage knows besides signatures and components. Patterns are regular expressions.

# A target's name, which a compute-unit count may follow with no gap: gfx90a6e.kdb.
gfx: 'gfx(?:9\d[0-9a-f]|[6-8]\d\d|1\d\d[0-9a-f])'
# Patterns that identify the target, the most reliable first. $GFX stands for its name.
target:
  - '(?:for GPU arch ?:|not supported on|not found for device|Raw device name:|Device name:|run on architecture|objects found for:|unsupported target:|GCN arch) *''?($GFX)'
  - 'amdhsa--($GFX)\S* - \[Not Found\]'
  - '(?:for ISA:? |Missing CO for these ISAs - \W*)\S*?($GFX)'
  - '(?:Cannot read|Could not load|No paths matched) \S*?($GFX)'
  - '(?:when compiling for |set_isa_name.{0,80}amdhsa--|AMDGPU ISA: *|gcnArchName\W{1,4})($GFX)'
  - '($GFX)\w*\.(?:u?kdb|HIP\.|OpenCL\.|u?db\b)'
  - '(?:AMD arch: |GPU models and configuration ?:.{0,80}\(|Device \d+: .{0,80}, |Device ID \d+ : .{0,80} | compute=)($GFX)'
  - '(?:AMDGPU version : |gpu_type=|gfx_target=|amdgpu too old |TARGET_GRAPHICS_VERSION: )($GFX)'
# If none matches, the first name in the log is taken, except where it is part of one of these.
not_the_target: '$GFX\w*\.k?tn\.model|TensileLibrary\w*$GFX|\[code object[^\n]{0,200}|hip\w*-amdgcn-amd-amdhsa--$GFX|$GFX(?:(?::\w+[+-]){0,2}[;,''"/ ]{1,4}$GFX){2,}'
# Failing that, a card as lspci names it, or a product.
products:
  - '\[AMD/ATI\] [^\n\[]{1,30}'
  - '(?i)\b(?:RX ?\d{3,4}(?: ?(?:XTX|XT|GRE|M|S))?|\d{4} ?(?:XTX|XT|GRE)|MI ?\d{2,3}[AX]?|Vega (?:56|64)|Radeon(?:\(TM\))? (?:VII|\d{3}M|\d{4}S)|AI PRO R\d{4}|W\d{4})\b'

# Signs of a failure that say nothing of its cause.
symptoms: 'miopenStatus[A-Z]\w+Error|MIOpen Error|Segmentation fault|core dumped|Traceback \(most|HIP error|GPU Hang|terminate called'

# Findings that are not attributed to MIOpen just because it appears in the log.
not_miopens: [
  dependency-unsatisfiable, package-conflict, cuda-build-on-rocm, library-unresolved, executable-stack,
  llvm-duplicate-in-process, gfx-override-invalid, kfd-missing, kfd-permission, pcie-atomics-missing,
  runtime-start-failed, target-not-in-allowlist, offload-bundle-unreadable, code-object-missing-for-target,
  feature-unsupported-on-target, launch-invalid, memory-access-fault, out-of-memory, gemm-launch-failed,
  gpu-backend-not-loaded, gpu-not-found, gpu-hang, harmless-message]

# The names of ROCm's packages in any distribution, and of the wheels that carry it.
packages: '(?:python3?-)?(?:lib)?(?:_?rocm|roc(?:blas|rand|solver|sparse|fft|prim|thrust|tracer|profiler|alution|wmma|r-|t-)|miopen|migraphx|rccl|hip|hsa|amdhip|amd-comgr|comgr|composable|half\b|torch|pytorch|tensorflow|jax|triton|onnxruntime)'
# Patterns that extract the ROCm release from a version. The first that matches counts.
releases:
  - 'rocm(\d+)\.(\d+)'
  - '\.([3-9])([01]\d)\d\d(?:[-.~+]|$)'
# These have the release as their version, where a distribution has packaged them.
versioned_by_release: '(?:lib)?(?:_?rocm(?!-smi\d|_smi)|roc|miopen|migraphx|rccl|hip|hsa|amdhip|amd-comgr|comgr|composable)'
# The lines in which programs print their own version.
components:
  MIOpen: 'MIOpen (?:runtime )?version:? (\d+\.\d+\.\d+)'
  HIP: 'HIP (?:runtime )?version ?: (\d+\.\d+[.\d]*\d)'
  PyTorch: '(?i:PyTorch) version ?: (\d[\w.+]+)'
  ROCm: '(?:/opt/rocm-|ROCm [Vv]ersion:? )(\d+\.\d+(?:\.\d+)?)'
