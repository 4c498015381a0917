# The components that a log can show. A finding names the first one that its own line matches, or
# else the application in the log. `logging` has the variables to ask a reporter to set.

libraries:
  hipBLASLt: {shown_by: '(?i)hipblaslt|rocblaslt', logging: HIPBLASLT_LOG_MASK=32}
  rocBLAS: {shown_by: '(?i)rocblas|hipblas|Tensile', logging: ROCBLAS_LAYER=2 ROCBLAS_VERBOSE_TENSILE_ERROR=1}
  MIOpen:
    shown_by: 'MIOpen(?:[(.:/\\]|[A-Z]| [EeVv])|miopen(?:Status|::|[/\\])|MLOpen'
    logging: MIOPEN_ENABLE_LOGGING=1 MIOPEN_ENABLE_LOGGING_CMD=1 MIOPEN_LOG_LEVEL=6

# A component that embeds another is listed before it.
applications:
  ollama: {shown_by: 'source=\w+\.go:\d|OLLAMA_[A-Z]|llama runner process|ollama\[\d', logging: OLLAMA_DEBUG=2}
  llama.cpp: {shown_by: 'ggml_\w+|ggml-(?:cuda|hip)|llama_model_load|ROCm error: |no usable GPU found'}
  vLLM: {shown_by: 'vllm[/.\\]|vLLM', logging: VLLM_LOGGING_LEVEL=DEBUG}
  ONNX Runtime: {shown_by: 'onnxruntime|ONNXRuntimeError|ExecutionProvider'}
  MIGraphX: {shown_by: 'migraphx[/:-]|MIGraphX'}
  JAX: {shown_by: 'jax(?:lib|_plugins)?[/.\\]|JAX_PLATFORMS|XlaRuntimeError', logging: TF_CPP_MIN_LOG_LEVEL=0}
  TensorFlow: {shown_by: 'tensorflow[/.\\]|gpu_device\.cc|local_xla', logging: TF_CPP_MIN_LOG_LEVEL=0}
  CuPy: {shown_by: 'cupy(?:_backends)?[/.\\]|CuPy'}
  bitsandbytes: {shown_by: 'bitsandbytes library load error|libbitsandbytes_'}
  Triton: {shown_by: 'Triton Error|PassManager::run|triton[/\\](?:backends|compiler|runtime)|triton\.(?:runtime|compiler)'}
  PyTorch:
    shown_by: '\btorch[/.\\]\w|(?i:pytorch)|Torch |TORCH_[A-Z]|AMD_SERIALIZE_KERNEL|Error: (?:HIP error|No HIP GPUs)|Exception during processing|Found no NVIDIA driver'
    logging: AMD_SERIALIZE_KERNEL=3

logging: AMD_LOG_LEVEL=3 HSAKMT_DEBUG_LEVEL=3

# Advice that fits better than the catalogue's. The first entry that matches counts. `line` is a
# pattern for the quoted line, and `in` is a component that the log shows.
advice:
  - code: dependency-unsatisfiable
    line: 'Depends: .{0,80}\.[3-9][01]\d\d\d-.{0,40} but \d\.\d\.\d-\S+ is'
    user: the distribution's package wins over AMD's. Give AMD's repository a Pin-Priority of 600 in /etc/apt/preferences.d, and remove the distribution's ROCm packages.
  - code: dependency-unsatisfiable
    line: 'matching distribution|satisfies the requirement|conflicting dependencies'
    user: use a Python version and a platform that the wheels are built for, and the index of the ROCm builds.

  - code: cuda-build-on-rocm
    line: '(?i)xformers|bitsandbytes|CUDA Setup|BNB_'
    user: uninstall that extension, or install its ROCm build.
  - code: cuda-build-on-rocm
    in: PyTorch
    user: uninstall torch, torchvision and torchaudio, and install their ROCm builds, whose versions end in +rocm. Install them last, as other packages bring the CUDA build back.

  - code: library-unresolved
    line: 'GLIBCXX_|CXXABI_'
    user: an old libstdc++ comes first on the path, often conda's. Update libstdcxx-ng, or preload the system's.
  - code: library-unresolved
    line: 'undefined symbol: _ZNK?\d+(?:c10|at|torch)'
    user: install or build the extension for the PyTorch version that you have.

  - code: llvm-duplicate-in-process
    line: 'spirv-expand-step'
    user: two copies of comgr are loaded, often a wheel's and the system's. Keep one ROCm on the library path.

  - code: jit-compiler-missing
    line: 'TRITON_HIP_LLD_PATH|ROCm linker'
    user: install ROCm's lld, and set TRITON_HIP_LLD_PATH to its ld.lld.
  - code: jit-compiler-missing
    line: 'ld\.lld'
    user: install ROCm's lld, and set LLVM_PATH to the folder that has bin/ld.lld, such as /opt/rocm/llvm.
  - code: jit-compiler-missing
    line: 'C compiler'
    user: install gcc and Python's headers, or set CC.
  - code: jit-compiler-missing
    line: 'hipcc|hipconfig|Hip Clang'
    user: install hipcc and ROCm's clang. Set ROCM_PATH to their prefix, and HIP_CLANG_PATH to the folder that has clang++.
  - code: jit-cxx-headers-missing
    line: 'Python\.h'
    user: install Python's headers, such as python3-dev.
  - code: launch-invalid
    line: 'max_blocks_per_sm'
    fix: HIP reports that no work-group of this kernel fits on $target. Choose a smaller one, or build with another ROCm release.
    user: turn flash attention off (-fa off), or update $component and ROCm.
  - code: launch-invalid
    line: 'GPRs|OUT_OF_REGISTERS'
    fix: the kernel needs more registers than a work-group of this size has. Give it __launch_bounds__, or launch smaller work-groups.
    user: report it to the authors of $component.
  - code: dlopen-name-missing
    line: 'Configured ROCm binary'
    user: bitsandbytes has no library for this ROCm release. Install a newer one, or uninstall it if nothing needs it.
  - code: dlopen-name-missing
    in: Triton
    user: set TRITON_LIBHIP_PATH to the libamdhip64.so that PyTorch uses.

  - code: target-not-in-allowlist
    line: 'gfx1030gfx1100'
    fix: add the comma that is missing between gfx1030 and gfx1100 in TensorFlow's list.
    user: this release has a typing error in its list, which no variable cures. Install a later tensorflow-rocm.

  - code: solver-unsupported-on-target
    line: 'invalid target ID|unsupported HIP gpu|not a recognized processor'
    fix: the compiler does not know $target. Use a newer one, or take the target out of GPU_TARGETS.
    user: update ROCm, whose compiler does not know the card. Or $override
  - code: solver-unsupported-on-target
    in: MIOpen
    user: update MIOpen, or turn the solver off with its MIOPEN_DEBUG_ variable. PyTorch does without MIOpen if torch.backends.cudnn.enabled is False.
  - code: tensile-library-missing
    line: '(?i)hipblaslt|rocblaslt'
    user: hipBLASLt supports only some cards. Set ROCBLAS_USE_HIPBLASLT=0, and for PyTorch TORCH_BLAS_PREFER_HIPBLASLT=0. If the card is supported, point HIPBLASLT_TENSILE_LIBPATH at its files. Or $override
  - code: feature-unsupported-on-target
    line: 'hipBLASLt'
    user: set TORCH_BLAS_PREFER_HIPBLASLT=0, or update PyTorch.
  - code: feature-unsupported-on-target
    line: 'SDPA'
    user: call torch.backends.cuda.enable_flash_sdp(False) and enable_mem_efficient_sdp(False), or update PyTorch.
  - code: gemm-launch-failed
    in: PyTorch
    user: set TORCH_BLAS_PREFER_HIPBLASLT=0 and ROCBLAS_USE_HIPBLASLT=0, or try another data type, or a newer PyTorch.
  - code: launch-invalid
    line: 'shared memory'
    user: lower the kernel's num_stages or block sizes. Most AMD cards have 64 KiB of LDS.

  - code: out-of-memory
    in: ollama
    user: use a smaller model or quantisation, or lower num_ctx or num_gpu.
  - code: out-of-memory
    in: llama.cpp
    user: use a smaller model or quantisation, or lower --ctx-size or --gpu-layers.
  - code: out-of-memory
    in: vLLM
    user: use a smaller model, lower --max-model-len, or adjust --gpu-memory-utilization.

  - code: gpu-backend-not-loaded
    line: 'amdsmi|libamd_smi'
    fix: make $component depend on the Python package amdsmi.
    user: install the Python package amdsmi of your ROCm release, with `pip install /opt/rocm/share/amd_smi`. The GPU is found through it.
  - code: gpu-backend-not-loaded
    line: 'no ROCm-capable|no GPU is found|No AMD GPUs|No visible GPU'
    user: the runtime sees no GPU. Run rocminfo as the same user, join the groups render and video, and unset HIP_VISIBLE_DEVICES. With Docker, pass --device /dev/kfd --device /dev/dri.
  - code: gpu-backend-not-loaded
    in: ollama
    user: install ollama's ROCm libraries, which are a download of their own, or use the image with the tag rocm. Pass it /dev/kfd and /dev/dri.
  - code: gpu-backend-not-loaded
    in: llama.cpp
    fix: build with -DGGML_HIP=ON, and install libggml-hip.so where ggml looks for it.
    user: use a build with the HIP back end, and check that ldd finds all that libggml-hip.so needs.
  - code: gpu-backend-not-loaded
    in: ONNX Runtime
    user: uninstall every onnxruntime package, and install only the ROCm or MIGraphX build for your ROCm release.
  - code: gpu-backend-not-loaded
    in: JAX
    user: install JAX's ROCm plugin and its PJRT package, in the versions that fit jaxlib and your ROCm release.
