# Wordings that explain a failure, and that do not by themselves fail a run: a program may print
# them and recover. findings/signatures.yaml has the others, and explains the keys.

# Contexts: facts about a whole log, which `needs` and `doubted_by` refer to.
contexts:
  # Something of ROCm has run.
  rocm-ran:
    - any:
        - '\b(?:HIP|ROCm) (?:error|warning|failure|out of memory|kernel errors)|Triton Error \[HIP\]|No HIP GPUs'
        - 'hipError[A-Z]|HIP_ERROR_|ROCM_ERROR_|HIPRTC_ERROR|HIPBLAS_STATUS_|HSA_STATUS_|rocblas_status_|miopenStatus'
        - 'roc(?:BLAS|blaslt) (?:error|warning)|MIOpen(?:\(\w+\):| Error)|by GPU node-\d'
        - '(?i)library=rocm|found [1-9]\d* ROCm devices|initialize ROCm|AMD arch: |detected platform rocm|AMDGPU version :'
        - '\d\+rocm\d|ROCM used to build PyTorch: \d|when compiling for gfx'
  # The machine has an AMD GPU, or ROCm. Programs also name ROCm where there is neither.
  amd:
    - any:
        - 'gfx(?:9\d[0-9a-f]|[6-8]\d\d|1\d\d[0-9a-f])'
        - '(?i)radeon|instinct|\bRX ?\d{3,4}|\bMI ?[1-4]\d\d?[AX]?\b|strix halo|\b[67]\d00 ?XTX?\b|\b90[67]0 ?XT\b|\bAMD (?:i?GPU|card|graphics)'
        - '(?i)rocm|amdgpu|amdgcn|amdhip|miopen|mlopen|migraphx|comgr|rocblas|hipblas|hiprtc|hipcc|amdsmi|/dev/kfd|libhip|libhsa'
        - '(?:\b|lib)(?:(?:hip|roc)(?:solver|fft|sparse|rand|prim|cub|thrust|tracer|profiler)|rccl|hsa-|hip-)'
        - '\bHIP\b|/hip/|compile_hip|hip_utils|__(?:oclc|ockl|ocml)_|\b(?:opencl|ocml|ockl)\.bc|__clang_hip'
      unless: '(?i)ROCm platform|amdgpu driver not detected|no compatible amdgpu|ROCm MI300\+|version ?: (?:N/A|Could not)|PyTorch ?: N/A|USE_ROCM=|LLM libraries|runners=|cupy-rocm-X|CUDA or ROCm|initialize backend .rocm|from (?:amdsmi|vllm\._rocm_C) with|ROCR_VISIBLE_DEVICES: |Radeon Graphics *$'
  # A program has named an NVIDIA card that it uses.
  nvidia-card:
    - any:
        - 'NVIDIA[ -](?:GeForce|RTX|TITAN|Quadro|Tesla|SMI \d|[ABHL]\d\d|L4|T4|G[BH]\d)|GeForce [RG]TX|Tesla [KMPTV]\d'
        - 'CUDA capability sm_\d|with Cuda compute capability|found [1-9]\d* CUDA devices|library=(?:cuda|CUDA)\b|detected platform cuda'
  # CUDA's words. ROCm's builds print some of them too.
  cuda:
    - any:
        - 'CUDA (?:error|failure|out of memory)|CUDA_ERROR_|cudaError[A-Z]|CUDNN_STATUS|NVRTC_ERROR|Triton Error \[CUDA\]'
        - 'lib(?:cud|cublas|nccl|nvidia|torch_cuda|c10_cuda)|\d\+cu(?:da)?1\d|\bnvcc\b|/usr/local/cuda|site-packages/nvidia/'
  # A program has started to use an AMD GPU.
  gpu-in-use:
    - any:
        - '(?i)inference compute.{0,200}library=rocm|found [1-9]\d* ROCm devices|ROCm\d +model buffer|detected platform rocm'
        - 'Created (?:TensorFlow )?device .{0,80}GPU:\d|Device: cuda:\d (?:AMD|Radeon)|Vulkan\d +model buffer'
  miopen:
    - any:
        - '(?i)miopen|mlopen|\.u?kdb|\.ufdb|fdeep|tensor_shape_variable|while accessing SQLite database|Invalid fields in table'
        - '(?:Forward|Backwards?) (?:Convolution|RNN|Batch ?Norm|Pooling)'
      unless: 'MIOpen runtime version'
  run-time-compile:
    - any: ['(?i)miopen|mlopen|hiprtc|comgr|migraphx|cupy|naive_conv']
      unless: 'MIOpen runtime version'
  # A compiler's failure has stopped something, and was not only a test of a flag.
  compile-given-up:
    - any:
        - 'Code object build failed|HIPRTC_ERROR_COMPILATION|comgr status = |MIOpen\(\w+\): \w+ \[Build|[Cc]ompilation failed|CompileException'
        - '(?s):\d+: (?:fatal )?error: .{0,1000}when compiling for gfx|/comgr-\S+:\d+: (?:fatal )?error'
  device-code:
    - any: ['(?i)gfx\d|amdgcn|amdgpu|miopen|mlopen|comgr|hipcc|hiprtc|rocm|CK_\w|\bv_[a-z]+_[fiub]\d|\bs_waitcnt']
  # The program went on without what it could not install or load: it says so, or it reached the GPU.
  went-on:
    - any:
        - 'Cannot import \S+ module for custom nodes|IMPORT FAILED|xFormers can''t load'
        - '(?:HIP|ROCm|rocBLAS) error|MIOpen Error|HIP out of memory|by GPU node-\d'
  # A shader's caches have faulted, so a program's kernel made the access.
  shader-client:
    - any: ['Faulty UTCL2 client ID: (?:TCP|SQC|SQG)\b']
  # The driver blames a thread of Mesa, or a desktop.
  graphics-process:
    - any: ['amdgpu.{0,200}(?:thread \S+:(?:cs|gdrv|gl)\d|[Pp]rocess:? (?:Xorg|Xwayland|gnome-shell|kwin\w*|firefox\S*|chrom\w+) )']
  # The program has taken a processor's small graphics as a GPU.
  graphics-in-use:
    - any:
        - '(?:Device \d+: .{0,80}, |AMD arch: |for GPU arch ?: |(?:Cannot read|Could not load) \S*|objects found for: |for ISA:? \S*|when compiling for |Raw device name: )gfx(?:90[2c]|103[3567]|1103)'
        - 'Device: cuda:\d AMD Radeon(?:\(TM\))? (?:Graphics|[67]\d0M)|Device \d+: AMD Radeon(?:\(TM\))? Graphics, compute capability 10\.3'
  discrete-card:
    - any: ['(?i)\bRX ?[5-9]\d{3}|\b[679]\d[057]0 ?(?:XTX?|GRE)\b|PRO [RW]\d{4}|Instinct MI|Radeon VII']
  apu:
    - any: ['(?i)type=iGPU|\bAPU\b|gfx(?:90[2c]|103[3567]|1103|115\d)|Radeon(?:\(TM\))? (?:[678]\d0M|80[456]0S)|strix (?:halo|point)']
  # The driver says why it refused a kernel, and the reason is not the target.
  out-of-registers:
    - any: [&out-of-registers 'Out of [VS]GPRs|HSA_STATUS_ERROR_OUT_OF_REGISTERS']
  other-ggml-backend:
    - any: ['Backend \d+/\d+(?::| \() ?(?:Vulkan|Metal|MTL|SYCL|OpenCL|CANN)\w*\)?\s+Device desc']
  heap-damaged:
    - any: ['double free|free\(\): invalid|corrupted (?:size|double-linked)|malloc_printerr']
  wsl:
    - any: ['WSL|microsoft-standard|/dev/dxg|librocdxg']
  conda-build:
    - any: ['conda-build|rattler-build|BUILD START']

faults:
  dependency-unsatisfiable:
    - any:
        # apt, dpkg
        - '(?:Pre-?)?Depends: .{1,200} but (?:it is (?:not|a virtual)|\S+ is (?:to be )?installed)'
        - 'Unable to satisfy dependencies\. Reached two|Package \S+ has no installation candidate'
        - 'Unable to locate package (?:lib)?(?:roc|hip|amdgpu|miopen|migraphx|hsa)'
        - ' depends on .{1,120}; however:\s+(?:Package \S+ is not installed|Version of )'
        # dnf, zypper, rpm
        - 'nothing provides .{1,200} needed by|but none of the providers can be installed|but this requirement cannot be provided'
        - '\S+ is needed by \S+\.(?:x86_64|noarch)|Error: Package: \S+.{0,80}\s+Requires: '
        # pacman
        - 'unable to satisfy dependency ''|breaks dependency ''|cannot resolve "[^"]+", a dependency of'
        # pip
        - 'No matching distribution found for|Could not find a version that satisfies the requirement|have conflicting dependencies'
      needs: amd
      doubted_by: went-on
  package-conflict:
    - any:
        - 'trying to overwrite .{1,250}which is also in package'
        - 'conflicts with file from package|conflicts between attempted installs of|cannot install both '
        - ' exists in filesystem| exists in both ''|:: \S+ and \S+ are in conflict'
      needs: amd
      doubted_by: went-on
  library-damaged:
    - any: ['lib(?:amd|MIOpen|migraphx|roc|rccl|hip|hsa)[\w.+-]*: (?:file too short|invalid ELF header|ELF load command past end)']

  # backtraces.py finds one library at two paths. These two libraries have the same classes.
  library-loaded-twice:
    - any: ['#\d+ .{0,300}amd::smi::.{0,600}::~\w+']
      needs: heap-damaged
  llvm-duplicate-in-process:
    - any: ['#\d+ .{0,60}(?:CommandLineParser::(?:addOption|registerCategory|addLiteralOption)|llvm::cl::Option::addArgument)']
      needs: amd

  cuda-build-on-rocm:
    - any:
        - 'Found no NVIDIA driver on your system|The NVIDIA driver on your system is too old'
        - 'lib(?:cuda|cudart|cublas|cudnn|cusparse|nvrtc|c10_cuda|torch_cuda)\w*\.so[\d.]*: cannot open shared object file'
        - 'CUDA driver version is insufficient|cudaErrorInsufficientDriver'
        - 'CUDA_HOME environment variable is not set|xFormers wasn''t buil[dt] with CUDA support'
        - 'CUDA Setup failed despite (?:GPU|CUDA) being available|BNB_CUDA_VERSION=\S+ detected for ROCm'
      # ollama tries every vendor's libraries.
      unless: 'dlerror|UserWarning.{0,80}image|Failed to load image|source=\w+\.go|(?:cudart|nvcuda)_init'
      needs: amd
    - any:
        - 'Could not find cuda drivers on your machine|failed call to cuInit|failed to initialize CUDA'
        - '(?i:(?:py)?torch(?: version)?:? +|torch[=-]=?)\d[\d.]+(?:\.dev\d+)?\+cu1\d\d'
      unless: 'with CUDA|you have'
      needs: amd
      doubted_by: rocm-ran

  library-unresolved:
    - any:
        - 'Failed to load library \S+ with error: .{0,300}(?:cannot open shared object|undefined symbol|not found)'
        - 'failed to load \S*(?:ggml-hip|ggml-rocm)\S*: .{0,300}(?:cannot open shared object|undefined symbol|not found)'
        - '(?:WinError 12[67]|error 126).{0,200}(?:hip|roc|MIOpen|caffe2_nvrtc|shm)[\w.-]*\.dll'
        - 'version `(?:hip|ROCR|amd_comgr)_[\w.]+'' not found'
      unless: 'providers_(?:cuda|tensorrt)'
      needs: amd
  dlopen-name-missing:
    - any:
        - 'cannot (?:locate|open) libamdhip64\.so|does not point to a valid libamdhip64'
        - 'Failed to load COMGR library|AMDSMI_STATUS_FAIL_LOAD_MODULE|Unable to find libamd_smi'
        - 'Could not find module .{0,200}(?:hip|roc|amd)[\w.-]*\.dll'
    - any: ['Configured ROCm binary not found at']
      doubted_by: went-on
  prefix-relocation-broken:
    - any:
        - 'could not find file .{0,400}<U\+0000>|(?:No such file|[Cc]annot (?:read|open)).{0,300}(?:\\x00|\^@|\\u0000){4}'
        - 'Unable to add internal header'
      needs: amd
    - any: ['(?:Cannot read|could not find file|Could not load|No paths matched|Unable to load).{0,200}_placehold_placehold']
      doubted_by: conda-build

  driver-or-firmware-fault:
    # The client that faulted is the command processor or the scheduler, which run firmware.
    - any: ['Faulty UTCL2 client ID: (?:CP[CFG]|MES|RLC|MP[01]|MPIO)\b']
      doubted_by: [shader-client, graphics-process]
    - any:
        - 'amdgpu.{0,80}(?:Fatal error during GPU init|(?:hw|sw|early)_init of IP block \S+ failed|PSP (?:firmware loading|load \w+) failed)'
        - '(?i)failed to load (?:\w+ )?firmware "amdgpu/|RIP: \d+:\S+ \[(?:amdgpu|amdkfd|amdttm)\]'
      doubted_by: [rocm-ran, graphics-process]
    - any:
        - 'MES (?:failed to respon|might be in unrecoverable state|ring buffer is full)|failed to (?:add|remove) hardware queue (?:to|from) MES'
        - 'cp might be in an unrecoverable state|amdgpu.{0,80}(?:IB test failed on comp|ring (?:comp|kiq|mes)\S* test failed)'
      doubted_by: graphics-process
      last_resort: true
  other-gpu-breaks-program:
    - any:
        - 'invalid device function|device kernel image is invalid|no kernel image is available|hipErrorNoBinaryForGpu'
        - '(?:for GPU arch ?: |(?:Cannot read|Could not load) \S*|objects found for: )gfx(?:90[2c]|103[3567]|1103)'
      needs: [graphics-in-use, discrete-card]
  apu-memory-misread:
    - any:
        - '(?:library=(?:ROCm|rocm)|amdgpu memory|iGPU detected).{0,300}total="(?:\d{2,3}\.\d MiB|[12]\.0 GiB)"'
        - '(?:total capac\w+ of (?:(?:256|512|1024)\.00 MiB|[12]\.00 GiB)|(?:(?:256|512|1024)\.00 MiB|[12]\.00 GiB) total capacity)'
        - 'Total VRAM:? (?:256|512|1024|2048) Mi?B|ROCm\d.{0,60}(?:\((?:256|512|1024|2048) MiB,| - \d{3} MiB free)'
      needs: [amd, apu]
      doubted_by: discrete-card
      confirmed_by: out-of-memory

  kfd-missing:
    - any:
        - '/dev/kfd.{0,40}(?i:no such file|does not exist|not found)|kfd driver not loaded|KFD is not installed'
        - 'ROCk module is NOT (?:loaded|live)|(?i:drivers? not (?:initialized|loaded)) \(amdgpu'
        - 'Module amdgpu not found|could not insert ''amdgpu''|AMDSMI_STATUS_DRIVER_NOT_LOADED'
      doubted_by: wsl
  kfd-permission:
    - any:
        - 'permissions not set up properly|Permission needed to access required GPU device'
        - '/dev/dri/renderD\*: \d+ device\(s\) denied'
  pcie-atomics-missing:
    - any: ['(?i)PCIe? (?:rejects atomics|atomics not enabled)']
  runtime-start-failed:
    - any:
        - 'hsa api call failure at|hsa_(?:init|iterate_agents) failed|HSA_STATUS_ERROR_OUT_OF_RESOURCES.{0,120}hsa_init'
        - 'Incompatible kernel and userspace|is not supported in libhsakmt|DID [0-9a-f]+ is not supported'
        - 'Unable to open /dev/kfd read-write: (?:Invalid argument|Cannot allocate memory|Bad address|Resource temporarily)'
        - '(?:Unable to (?:create settings|setup device)|initialization failed|populateOCLDeviceConstants failed) for HSA device'
        - 'Couldn''t create blit kernels|Agent creation failed|kfd.{0,40}(?:not supported in kfd|device \S+ NOT added due to errors)'
        - 'AMD driver is too old|hipErrorInsufficientDriver|(?:rocclr/os/\w+|amd_gpu_agent|amd_topology)\.cpp:\d+: .{0,300}Assertion'
      doubted_by: gpu-in-use
    # A frame of gdb, of a sanitizer or of backtrace(), in the runtime's start.
    - any:
        - '(?:#\d+ +(?:0x\w+ +)?(?:in )?|0x\w+ in |\bat )(?:\w+::)*(?:hsa_init|Runtime::(?:Load|Acquire)|GpuAgent::(?:Init\w+|PostToolsInit|BindTrapHandler|QueueCreate|GpuAgent|ReleaseQueueMainScratch)|AMD::(?:Load|BuildTopology|DiscoverGpu)|hsaKmt(?:OpenKFD|AcquireSystemProperties)|(?:roc|amd|pal)::(?:Device|Runtime)::(?:init|create)|hip::init)(?: ?\(| from| at|\+0x)'
        - 'lib(?:hsa-runtime64|amdhip64)\.so[\d.]*\((?:hsa_init|hipInit)\+0x'
        - '(?:segfaults?|SIGSEGV|crash(?:es)?) in `?(?:\w+::)*(?:hsa_init|GpuAgent::Init\w+)'
      last_resort: true

  target-not-in-allowlist:
    - any:
        - 'Ignoring visible gpu device .{0,300}with AMDGPU version'
        - 'amdgpu is not supported|amdgpu too old|no rocblas support for gfx target|unsupported Radeon iGPU detected'
      doubted_by: gpu-in-use
    - any:
        - 'One of GPU archs of .{0,200} is invalid or not supported|Parsed unknown ROCm architecture'
        - 'unsupported target: ''gfx|(?i:(?:un|not )supported (?:ROCm |AMD )?(?:GPU )?arch(?:itecture)?s?\b\W{1,4}gfx)'
        - 'Unknown (?:GPU |AMDGPU )?(?:arch(?:itecture)?|chipset)\W{1,4}gfx|None of the current ROCm architectures'
      unless: '(?i)warn'
    # Any launcher's words. People write them too, so a line has to look like a program's.
    - any:
        - '(?i)(?:unsupported|unknown|unrecogni[sz]ed|invalid|not (?:a )?supported)(?: (?:AMD|ROCm|HIP|GPU|AMDGPU|gfx|device|card|target|arch|architecture|type|version|family|ISA|detected|found)){1,5}(?::|=| [''"`(\[]| detected)[ ''"`(\[]*gfx\d'
        - '(?i)(?:error|exception|fatal|panic\w*|abort\w*|failed)\b.{0,160}gfx\d\w+\W{0,3} (?:\w+ )?(?:is |are )?(?:currently )?(?:not (?:yet |currently |a )?(?:supported|recogni[sz]ed|in |among |one of |found in )|unsupported)'
        - '(?i)gfx\d\w+\W{0,3} (?:is )?not (?:found )?(?:in|on|among|one of) (?:the )?(?:list of )?(?:supported|allowed|known|valid|allow.?list|white.?list|\[)'
        - '(?i)(?:error|exception|fatal)\b.{0,120}(?:unsupported|does not support|doesn''t support|no support for)(?: \w+){0,3}\W{1,3}gfx\d'
        - 'KeyError: [''"]gfx\d|invalid choice: ''gfx\d|gfx\d\w+'' is not a valid '
      unless: '(?i)warn|falling back|fall ?back|CUDA gpu arch|invalid target ID'
      last_resort: true

  offload-bundle-unreadable:
    - any:
        - '(?s)(?:Elf::getElfSize|CodeObject::ElfSize).{0,900}ExtractFatBinary'
        - 'The code object has invalid header: compressed|IsClangOffloadMagicBundle\(\w+\) return false'
        - 'Failed to unbundle code object|AMD_COMGR_ACTION_UNBUNDLE\) failed|Failed to decompress code object'
        - 'Cannot Register fat binary\. FatMagic|Compressed bundle header size too small|Unknown compressed bundle version'

  jit-compiler-missing:
    - any:
        - 'unable to find ld\.lld|ROCm linker \S+ not found|Executable "(?:ld\.)?lld" doesn''t exist'
        - '(?:No such file or directory|command not found): ''?\S*(?:hipcc|amdclang\+*|ld\.lld)\b|hipcc: (?:command )?not found'
        - 'Failed to find C compiler\. Please specify via CC'
      needs: amd
    - any:
        - 'Can''t exec "\S*(?:clang[\w+.-]*|hipcc|hcc|lld)": No such file|Hip Clang Compiler not found|Unknown hip compiler'
        - '(?:hipcc|amdclang\+*|ld\.lld|hiprtc-driver|clang-offload-bundler)(?:\.exe|\.bat|\.bin|\.pl)?\W{0,2}(?: is| was)? (?:No such file|(?:command )?not found|does not exist|doesn''t exist|not recognized as)'
        - '(?i)(?:could not|couldn''t|cannot|can''t|unable to|failed to) (?:find|locate) (?:the )?\W?(?:hipcc|amdclang|ld\.lld|(?:HIP|ROCm) compiler)|HIP(?:CC)? (?:hipcc )?compiler not found'
        - 'No such file or directory: ''(?:\S*/)?(?:gcc|g\+\+|cc|clang\+*)''|InvalidCxxCompiler|No CMAKE_HIP_COMPILER could be found'
      unless: '(?i)warn|^\s*--'
      needs: amd
  code-object-version-mismatch:
    - any: ['Unknown code object metadata (?:major|minor) version']
  jit-cxx-headers-missing:
    - any: ['Could not find standard C\+\+ header']
    - any: ['\b(?:std(?:def|int|lib|io)\.h|cmath|cstd\w+|type_traits)\W? (?:file )?not found']
      needs: run-time-compile
    - any: ['(?:hip_utils|main|__triton_launcher)\.c:\d+(?::\d+)?: (?:fatal )?error: (?:include file )?\W?(?:Python|std\w+)\.h\W.{0,9}(?:No such file|not found)']
      needs: amd
  jit-rocm-headers-missing:
    - any: ['fatal error: (?:hip|roc)\w*[/_.]\S*: No such file or directory|error: cannot find HIP runtime']
  host-libstdcxx-incompatible:
    - any:
        - 'error: reference to __host__ function ''__glibcxx_assert_fail'''
        - 'include/(?:[\w-]+/)?(?:c\+\+/\d|g\+\+-v\d)\S*:\d+:\d+: error: '
        - '__clang_(?:cuda|hip)\w+\.h\S*:? error: .{0,80}cannot overload'
      unless: 'redefinition|is ambiguous|static.assert'
      needs: device-code
  solver-unsupported-on-target:
    - any: ['error: failed to legalize operation ''(?:tt|triton|amdgpu)|LLVM ERROR: Cannot select: ', 'error: (?:invalid target ID ''gfx\w+'';|unsupported HIP gpu architecture)']
      needs: device-code
  jit-failed:
    - any: ['hiprtc: .{0,80}Compilation failed|hiprtc compilation failed|HIP(?:RTC|CC) compilation error|ld\.lld .{0,16}execute fail']
      quote: ['(?:(?::\d+|clang[\w+.-]*|lld): |\] |\n)(?:fatal )?error: (?!unknown warning option)']
    - any: ['PassManager::run failed|Pipeline failed\s+while executing']
      quote: [':\d+: error: ']
      needs: amd
    - any:
        - 'LLD failed to link hsaco|Missing hsaco|compile_hip\w*\.cpp:\d+: \w+: .{0,80}(?:[Ff]ailed|missing)'
        - 'CalledProcessError: Command .{0,600}(?:hip_utils|ld\.lld|hipcc|amdclang)'
        - '(?:mlir|compile_ops)\.cpp:\d+: \w+: .{0,80}(?:[Ff]ailed|Invalid MLIR|No valid tuned compilation)'
        - 'Error launching HIP compiler|Error compiling (?:kernel|program): .{0,200}/comgr-'
        - 'failed to execute: ?\S*clang|amdgcn-link command failed|Failed to (?:compile|build) (?:the )?HIP (?:kernel|program)'
      quote: &compiler-error ['(?:(?::\d+|clang[\w+.-]*|lld|ld|tcc): |\) ?: )(?:fatal )?error(?: \w+\d)?: (?!unknown warning option)']
      last_resort: true
    - any:
        - 'CalledProcessError: Command .{0,600}(?:__triton_launcher|triton.{1,4}backends.{1,4}amd)'
        - 'triton\.compiler\.errors\.\w+: |error: .{0,300}\n(?:.*\n){0,30}\d+ errors? generated when compiling for gfx'
      unless: 'unknown warning option|argument unused'
      quote: *compiler-error
      needs: amd
      last_resort: true

  # MIOpen goes on after a record that it cannot read or write.
  user-db-unusable:
    - any:
        - '(?:Ill-formed record: key not found|Failed to store record to find-db at|Cannot update database modification time|Temp file is unwritable).{0,250}\.u[fp]?db'
        - 'MIOpen\(\w+\): \w+ \[\w+\] Unable to create a directory'
      doubted_by: went-on
  system-db-unreadable:
    - any: ['Ill-formed record: key not found.{0,250}\.[fp]?db\.txt']
      doubted_by: went-on
  heuristic-model-missing:
    - any: ['Could not open metadata file: .{0,250}\.model']
  index-overflow:
    - any: ['Variable grid size can''t be casted to uint32_t']
    - any: ['ggml-(?:cuda|hip)\S*:\d+: GGML_ASSERT\(.{0,120}<=? ?(?:U?INT(?:32)?_MAX|std::numeric_limits<u?int)']
      needs: amd

  tensile-library-missing:
    - any: ['(?s)when calling hipblasLt.{0,900}(?:CUDA|HIP) error: file not found']
    - any: ['(?:#0 +|\n)0x\w+ in Tensile\w*::PlaceholderLibrary<.{0,200}loadPlaceholderLibrary']
      last_resort: true
  code-object-missing-for-target:
    - any:
        - '(?i)hipErrorNoBinaryForGpu|HIP_?ERROR_?(?:NO_?BINARY_?FOR_?GPU|INVALID_?(?:IMAGE|KERNEL_?FILE|DEVICE_?FUNCTION))|ROCM_ERROR_NO_BINARY'
        - 'HIP kernel \S+ has no device code compatible|Missing CO for these ISAs'
        - 'Cannot find Symbol with name: |kpack_load_code_object failed|hipErrorSharedObjectInitFailed'
    - any: ['HSA_STATUS_ERROR_INVALID_ISA\b']
      doubted_by: out-of-registers
    - any:
        - 'invalid device function|device kernel image is invalid|invalid kernel file|shared object initialization failed'
        - '(?:(?:CUDA|HIP|ROCm) (?:error|failure):? |hipError_t\(|HIP\]: +Code: )(?:98|200|209|218)\b'
      needs: amd
  feature-unsupported-on-target:
    - any:
        - 'Error: Attempting to use hipBLASLt on an? unsupported architecture'
        - 'Accelerated SDPA only supports|quantization is currently not supported in (?i:rocm)'
        - 'Flash ?Attention (?:\w+ )?only supports? (?:AMD|MI\d|gfx)'
    - any:
        - '_scaled_mm is only supported on|FlashAttention only supports Ampere|only supported (?:for|on) (?:ROCm|gfx|MI\d)'
        - 'type fp8\w+ not supported in this architecture|is not supported for the current GPU\. Minimum capability'
      needs: rocm-ran
    - any:
        - '(?i)(?:requires?|required|expected|needs|only supports?|supported only|only (?:supported|available)).{0,120}\b(?:got|found|detected|running on|(?:current|this|your) (?:\w+ )?(?:GPU|device|arch\w*)(?: is)?)\W{1,4}gfx\d'
      unless: '(?i)warn|falling back|fall ?back|skip|Unsupported GPU'
      last_resort: true
    # ggml has no kernel of flash attention for this card and head size.
    - any: ['fattn[\w-]*\.cuh?:\d+: (?:fatal error|GGML_ASSERT\((?:\w+_(?:mma|wmma)_available|false))']
      needs: amd
      last_resort: true
  illegal-instruction:
    - any: ['HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION']
  kernel-trapped:
    - any: ['Device-side assertion .{0,300} failed']
      needs: amd
  wrong-result:
    # ggml's test-backend-ops.
    - any: ['\] (?:NMSE|ERR|MAA) = \S+ > \S+|(?:sentinel|inf(?: sign)?) mismatch: ']
      needs: amd
      doubted_by: other-ggml-backend
    - any: ['(?:NaN at index \d+ \(|inf(?: sign)? mismatch: )ROCm\d=']
  launch-invalid:
    - any: [*out-of-registers, 'HSA_STATUS_ERROR_INVALID_ALLOCATION: .{0,200}group|local memory \(\d+\) exceeds limit']
    - any:
        - 'GGML_ASSERT[(:].{0,200}(?:max_blocks_per_sm|smpbo?\b|shared_mem|nbytes_shared|blocks_num\.[xyz]|block_dim\.[xyz])'
        - 'mmq_x_best=0'
      needs: amd
    - any:
        - 'invalid configuration argument|too many resources requested for launch|too many blocks in cooperative launch'
        - 'hipErrorInvalidConfiguration|hipErrorLaunchOutOfResources|ERROR_LAUNCH_OUT_OF_RESOURCES'
        - 'Failed to launch kernel: invalid|are larger than launch bounds|OutOfResources: out of resource: shared memory'
      needs: amd
  memory-access-fault:
    - any: ['ROCM_ERROR_ILLEGAL_ADDRESS|HIP_ERROR_IllegalAddress|Memory critical error by agent']
    - any: ['(?:(?:CUDA|HIP|ROCm) (?:error|failure):? |hipError_t\(|HIP\]: +Code: )700\b']
      needs: amd
  out-of-memory:
    - any:
        - 'HIP out of memory|(?:HIP|ROCm) (?:error|failure 2): out of memory|hipErrorOutOfMemory|HIP_ERROR_OutOfMemory|ROCM_ERROR_OUT_OF_MEMORY'
        - '(?:failed|unable) to allocate ROCm\d+ buffer|hipMalloc failed: out of memory|rocblas_status_memory_error'
        - 'Memory not available to allocate buffer|Gpu allocation failed: out of memory'
        - 'hipMalloc failed \d+:? out of memory|Custom allocator failed to allocate memory for buffer size'
        - 'HSA_STATUS_ERROR_OUT_OF_RESOURCES.{0,300}Available Free mem : \d{1,2} MB'
    - any:
        - 'CUDA out of memory|CUDA error: out of memory|cudaMalloc failed: out of memory|Out of memory allocating [\d,]+ bytes'
        - 'RESOURCE_EXHAUSTED: (?:Out of memory|OOM)|OOM when allocating tensor|you ran out of memory on your GPU'
        - 'on startup is less than desired GPU memory utilization|No available memory for the cache blocks'
      needs: amd
  gemm-launch-failed:
    - any:
        - '(?:error|failure \d+): (?:HIP|CU)BLAS_STATUS_(?:INTERNAL_ERROR|EXECUTION_FAILED|NOT_SUPPORTED|INVALID_VALUE|ARCH_MISMATCH)'
        - '(?:failed|failure|error).{0,60}rocblas_status_(?:internal_error|not_implemented|arch_mismatch)'
        - 'hip(?:Ext)?ModuleLaunchKernel failed: Cijk|getKernel failed: Cijk|Kernel Cijk\w+ not found in any loaded module'
      unless: 'Warning|hipblasCreate|_internal_cublaslt error|gemm_and_bias error'
      needs: rocm-ran

  gpu-backend-not-loaded:
    - any:
        - 'failed to initialize ROCm: |no suitable rocm found|no compatible rocm library found'
        - 'ROCm platform is not available because(?:: No module named ''amdsmi| no GPU is found|: Error|: \S*libamd)'
        - 'Specified provider ''(?:ROCM|MIGraphX)ExecutionProvider'' is (?:not in available|unavailable)'
        - 'Failed to create (?:ROCM|MIGraphX)ExecutionProvider|ROCM_PATH is set but ROCM wasn''t'
        - '(?:Error|Exception): (?:Unable to initialize backend|Unknown backend:?|Backend) ''?rocm'
        - 'Exception when calling jax_plugins\.xla_rocm|No AMD GPUs were found, skipping ROCm plugin|ROCm-enabled jaxlib is not installed'
        - 'Error: (?:No module named ''amdsmi''|name ''amdsmi\w*'' is not defined)'
        - 'filtering device which didn''t fully initialize.{0,200}ROCm'
      doubted_by: gpu-in-use
    - any:
        - 'no usable GPU found|compiled without (?:support for GPU offload|GPU support\s*\n.{0,80}docs/build)|not compiled with GPU offload'
        - 'no compatible GPUs were discovered|msg="no GPU detected|inference compute.{0,40}library=cpu'
        - 'Torch not compiled with CUDA enabled|No GPU/TPU found, falling back to CPU|Cannot dlopen some GPU libraries'
        - 'No platform detected, vLLM is running on|Failed to infer device type|0 active drivers \(\[\]\)'
      needs: amd
      doubted_by: gpu-in-use

  gpu-not-found:
    - any:
        - 'no ROCm-capable device is detected|No HIP GPUs are available|hipErrorNoDevice|HIP_ERROR_NoDevice|failed call to hipInit'
        - 'Could not initialize Tensile host: No devices found|Unable to detect any GPU devices, check amdgpu'
    - any: ['Torch is not able to use GPU|No CUDA GPUs are available']
      needs: amd
  gpu-hang:
    - any:
        - 'HW Exception by GPU node|HSA_STATUS_ERROR_EXCEPTION|(?:HIP|ROCm) error: unspecified launch failure'
        - 'amdgpu.{0,60}(?:ring \S+ timeout|GPU reset begin|MES failed to respond|Failed to evict (?:process )?queue)'
  harmless-message:
    - any:
        - 'attention (?:support )?on .{0,40} GPU is still experimental|ollama recommends running the \S+amd'
        - 'Will attempt to recover by calling|hipBlasLT (?:failed|exception thrown)\. Fallback|Can''t initialize amdsmi'
        - 'error: unknown warning option ''-Wnrvo''|Perf (?:db record is|params are) obsolete or corrupt'
      needs: amd
