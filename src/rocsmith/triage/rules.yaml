# What triage knows besides signatures and components. Patterns are regular expressions.

# A target's name, which a compute-unit count may follow with no gap: gfx90a6e.kdb.
gfx: 'gfx(?:9\d[0-9a-f]|[6-8]\d\d|1\d\d[0-9a-f])'
# Patterns that identify the target, the most reliable first. $GFX stands for its name.
target:
  # "requires X, got Y" and "unsupported GPU: Y", where Y starts no list.
  - '(?i:requir|expect|need|support).{0,160}\b(?i:got|found|detected|running on|(?:current|this|your) (?:\w+ )?(?:GPU|device|arch\w*)(?: is)?)\W{1,4}($GFX)'
  - '(?i:unsupported|unknown|unrecogni[sz]ed) (?i:AMD |ROCm )?(?i:GPU|device|arch)[\w ]{0,24}\W{1,4}($GFX)'
  - '(?:for GPU arch ?:|not supported on|not found for device|Raw device name:|Device name:|run on architecture|objects found for:|unsupported target:|GCN arch) *''?($GFX)'
  - 'amdhsa--($GFX)\S* - \[Not Found\]'
  - '(?:for ISA:? |Missing CO for these ISAs - \W*)\S*?($GFX)'
  - '(?:Cannot read|Could not load|No paths matched) \S*?($GFX)'
  - '(?:when compiling for |set_isa_name.{0,80}amdhsa--|AMDGPU ISA: *|gcnArchName\W{1,4})($GFX)'
  - '($GFX)\w*\.(?:u?kdb|HIP\.|OpenCL\.|u?db\b)'
  - '(?:AMD arch: |GPU models and configuration ?:.{0,80}\(|Device \d+: .{0,80}, |Device ID \d+ : .{0,80} | compute=)($GFX)'
  - '(?:AMDGPU version : |gpu_type=|gfx_target=|amdgpu too old |TARGET_GRAPHICS_VERSION: )($GFX)'
# If none matches, the first name in the log is taken, except where it is part of one of these.
not_the_target: '(?i:requires?|expected|only supports?|only supported (?:on|for))(?: one of)?\W{1,4}$GFX(?:\W{1,4}(?:(?:or|and)\W{1,2})?$GFX)*|$GFX\w*\.k?tn\.model|TensileLibrary\w*$GFX|\[code object[^\n]{0,200}|hip\w*-amdgcn-amd-amdhsa--$GFX|$GFX(?:(?::\w+[+-]){0,2}[;,''"/ ]{1,4}$GFX){2,}'
# Failing that, a card as lspci names it, or a product.
products:
  - '\[AMD/ATI\] [^\n\[]{1,30}'
  - '(?i)\b(?:RX ?\d{3,4}(?: ?(?:XTX|XT|GRE|M|S))?|\d{4} ?(?:XTX|XT|GRE)|MI ?\d{2,3}[AX]?|Vega (?:56|64)|Radeon(?:\(TM\))? (?:VII|\d{3}M|\d{4}S)|AI PRO R\d{4}|R9[67]00|W\d{4})\b'
  - '(?i)\b(?:Strix (?:Halo|Point)|Krackan Point|Navi ?[1-4]\d)\b'

# Signs of a failure that say nothing of its cause.
symptoms: 'miopenStatus[A-Z]\w+Error|MIOpen Error|Segmentation fault|core dumped|Traceback \(most|HIP error|GPU Hang|terminate called'

# For a log with no known cause, in the form of signatures. The first `telling` line is shown, or
# else the first `bare` one, which says only that something failed.
errors:
  telling:
    - any:
        - '\w(?:Error|Exception): \S|what\(\): +\S|GGML_ASSERT[(:]|Assertion .{1,300} failed|panicked at |panic: '
        - '(?i)\b(?:error|fatal|failure)(?: \w*\d+)?\]?: +\S|\[ERROR\] |level=ERROR|\*ERROR\*|MIOpen\(\w+\): Error|CMake Error'
        - 'hipError[A-Z]\w+|HSA_STATUS_ERROR|(?:miopenStatus|rocblas_status_)\w*[Ee]rror|\bfailed with |\] [Ff]ailed to '
      unless: '(?i)warn|level=(?:INFO|DEBUG)|\b(?:raise|except|throw|catch|print|assert) |#define|hipErrorNotReady|error: (?:0|none|no error|success)\b|^:[34]:|exit (?:status|code)|process has terminated|core ?dumped|ChildFailedError|initialization failed\. See|\*\*\* \['
  bare:
    - any:
        - '(?i)segmentation (?:fault|violation)|segfault at|SIG(?:SEGV|ABRT|BUS|ILL|KILL)|core dumped|GPU Hang|access violation|bus error'
        - 'terminate called|double free|process has terminated|exit (?:status|code):? -?[1-9]|\bFAIL(?:ED)?\b|\*\*\* \[|\w(?:Error|Exception)\b'
# A command at a shell's prompt, with its continued lines.
prompt: '\n *(?:\(\S+\) )?(?:(?:\[[^\]\n]+\]|\S+@\S+)[$#]|\$|❯) +((?:[^\n]*\\\n)*[^\n]+)'
# Commands whose output is pasted, and that `rocsmith run` would not reproduce.
not_gpu_programs: [
  sudo, cat, less, tail, head, grep, ls, cd, echo, export, source, dmesg, journalctl, systemctl, docker,
  podman, apt, apt-get, dnf, pacman, pip, pip3, uv, conda, git, curl, wget, gdb, ldd, uname, lspci, rm]

# The libraries of which a process must have only one copy.
loaded_once: 'lib(?:amdhip64|hsa-runtime64|amd_comgr|LLVM|hiprtc|rocblas|hipblaslt|MIOpen|rccl|rocm_smi64|amd_smi|rocprofiler-register|rocprofiler-sdk|roctracer64|rocsparse|rocsolver|rocfft|drm_amdgpu)'

# Findings that are not attributed to MIOpen just because it appears in the log.
not_miopens: [
  dependency-unsatisfiable, package-conflict, cuda-build-on-rocm, library-unresolved, executable-stack,
  llvm-duplicate-in-process, gfx-override-invalid, kfd-missing, kfd-permission, pcie-atomics-missing,
  runtime-start-failed, target-not-in-allowlist, offload-bundle-unreadable, code-object-missing-for-target,
  feature-unsupported-on-target, launch-invalid, memory-access-fault, out-of-memory, gemm-launch-failed,
  gpu-backend-not-loaded, gpu-not-found, gpu-hang, harmless-message, library-loaded-twice,
  driver-or-firmware-fault, other-gpu-breaks-program, apu-memory-misread]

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
