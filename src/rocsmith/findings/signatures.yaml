# The log lines that show each finding. smoke, run and triage all read these, so a line that is here
# fails a run. Wordings that only explain a failure are in triage/signatures.yaml.
#
# any:        regular expressions, in RE2's syntax
# unless:     a line that also matches this shows something else
# needs:      for triage, contexts that the log must all show. triage/signatures.yaml has them, and
#             a finding's code serves as one too.
# doubted_by: for triage, contexts of which any makes the finding a warning
# confirmed_by: the same, to make it an error
# last_resort: for triage, the line may follow from another fault, and counts only if none shows
# ambiguous:  a healthy program may print this too. `needs` implies it. Such a line explains a
#             failure, but fails a run only if it also matches speakers.yaml, and so is ROCm's.
# said_by:    a library's name. If the run loaded it, an ambiguous line counts as ROCm's.
# quote:      patterns for a more useful line nearby to quote in its place, the best first

library-unresolved:
  - any:
      - 'lib(?:amd|MIOpen|migraphx|roc|rccl|hip|hsa|drm|numa|torch_hip|c10_hip)[\w.+-]*: cannot open shared object file'
      - 'error while loading shared libraries: .{0,200}cannot open shared object file'
      - 'symbol lookup error: '
      - '(?:amdhip64|MIOpen|rocblas|hiprtc|amd_comgr)[\w.-]*\.dll.{0,80}(?:not found|could not be found|dependencies)'
      - 'lib(?:amdhip|MIOpen|roc|hip|hsa|amd_comgr)[\w.-]* => not found'
    unless: &optional '__(?:oclc|ockl|ocml)_|lib(?:cud|cub|cuf|cur|cus|cupti|nv|nccl|jpeg|png|torch_cuda|c10_cuda)|image Python extension|dlerror|dlopen|[Ff]ailed to load|[Cc]ould not load'
    ambiguous: true
  - any:
      - 'cannot open shared object file'
      - 'version `[\w.]+'' not found \(required by'
      - ': undefined symbol: \w+'
    unless: *optional
    needs: amd
    doubted_by: went-on

executable-stack:
  - any:
      - 'cannot enable executable stack'
    ambiguous: true

llvm-duplicate-in-process:
  - any:
      - 'Option ''[^'']*'' registered more than once'
      - 'inconsistency in registered CommandLine options'
      - 'Option ''[^'']*'' already exists!'
    ambiguous: true

dlopen-name-missing:
  - any:
      - '(?i)hip runtime failed to load'
      - 'HIPRTC error log empty'
      - 'library not found for device gfx'
  - any:
      - '(?:[Cc]ould not|[Ff]ailed to|[Uu]nable to|[Cc]annot) (?:load|dlopen|open)(?: dynamic| shared)?(?: library)?:? \W?\S*lib(?:amdhip|hip|MIOpen|roc|amd_comgr|hsa|rccl)[\w-]*\.so'
      - 'dlopen\b.{0,100}lib(?:amdhip|hip|MIOpen|roc|amd_comgr|hsa|rccl)[\w.-]*: cannot open'
    ambiguous: true

git-lfs-pointer:
  - any:
      - '\.bz2 is not a bzip2 file'
      - '\.(?:kdb|db|fdb\.txt) could not be extracted'
      - 'parse error at line 1, column 1: .{0,120}last read: ''v'''
      - 'version https://git-lfs\.'
    needs: amd

gfx-override-invalid:
  - any:
      - 'Invalid HSA_OVERRIDE_GFX_VERSION format'
      - '(?i)HSA_OVERRIDE_GFX_VERSION\S* (?:\S+ ){0,2}is invalid'

kfd-permission:
  - any:
      - '(?i)/dev/kfd.{0,40}(?:Permission denied|Operation not permitted|EACCES|EPERM)'
      - 'is not (?:a )?member of \W?(?:render|video)\W? group'
      - '/dev/dri/renderD\d+.{0,40}Permission denied'
      - 'Permission denied.{0,10}/dev/kfd'
    ambiguous: true

runtime-start-failed:
  - any:
      - 'Unsupported HSA device'
      - 'addrlib\S*:\d+: .{0,300}Assertion'

model-reader-mismatch:
  - any:
      - 'tensor_shape_variable needs to be an array'
      - 'unknown layer type: \w+'
      - 'fdeep.{0,200}(?:json\.exception|needs to be|not supported|unknown layer)'
      - 'json\.exception\.\w+\.\d+\].{0,80}(?:batch_shape|batch_input_shape|inbound_nodes|keras_history)'
    needs: miopen

user-db-unusable:
  - any:
      - 'SQLite.{0,120}(?:disk image is malformed|disk I/O error|database is locked|locking protocol|readonly database|disk is full)'
      - 'Timeout while waiting for [Dd]atabase'
      - '(?:Cannot open database file|[Uu]nable to (?:open|create)|File is unwritable|SQLite database:).{0,200}\.u[kfp]?db'
      - '(?:Permission denied|Read-only file system|[Qq]uota exceeded|No space left).{0,160}(?:[./]miopen|miopen-lockfiles)'
      - 'Error creating file .{0,200} for locking'
      - 'Db lock has failed to lock'
      - 'filesystem(?:::| error).{0,200}(?:\.(?:cache|config)[/\\]+miopen|\.u[kfp]?db|miopen-lockfiles)'
    needs: miopen

system-db-unreadable:
  - any:
      - 'Internal error while accessing SQLite database'
      - 'Invalid fields in table: \w+ disabling access'
      - 'SQLite prepare error'
      - 'Cannot open database file'
      - 'file is not a database'
    unless: 'disk image is malformed|disk I/O error|database is locked|locking protocol|readonly database|disk is full|\.u[kfp]?db|\.(?:cache|config)[/\\]miopen'
    needs: miopen

kernel-source-missing:
  - any:
      - 'Failed to load kernel source: \S+'
    ambiguous: true

jit-compiler-missing:
  - any:
      - '/(?:amd)?clang[\w+.-]*: (?:command )?(?:not found|No such file)'
      - '(?:Can''t execute|Failed cmd: ) ?''?\S*clang[^\n]*(?:32512|127)\b'
      - 'Can''t execute \S*(?:hcc|clang-ocl|hipcc)'
    needs: amd

device-libs-missing:
  - any:
      - 'cannot find ROCm device library'
      - 'bitcode module .{0,80} was not found'
      - '(?:opencl|ocml|ockl|oclc_\w+)(?:\.amdgcn)?\.bc''?(?::| does not exist| not found).{0,20}(?:No such file|$)'
      - 'no such file or directory: ''\S*(?:opencl|ocml|ockl|oclc_\w+)(?:\.amdgcn)?\.bc'
      - '(?i)cannot find (?:HIP|AMDGPU) device lib'

device-libs-version-skew:
  - any:
      - '\(Producer: ''LLVM[^'']*'' Reader: ''LLVM'
      - 'Invalid attribute group entry'
      - 'Opaque pointers are only supported in -opaque-pointers mode'
      - 'undefined (?:hidden |protected )?symbol: __(?:oclc|ockl|ocml)_\w+'
    needs: amd

code-object-version-mismatch:
  - any:
      - 'code_object_version'': IDs have conflicting values'
      - '(?i)unsupported (?:AMDHSA )?code object version'
      - 'invalid integral value ''\d'' in ''-mcode-object-version'
      - '(?i)code object v\d+ is (?:not|no longer) supported'
      - 'HSA_STATUS_ERROR_INVALID_CODE_OBJECT'

jit-cxx-headers-missing:
  - any:
      - 'fatal error: ''(?:[a-z_]+|(?:bits|sys|gnu|linux|asm)/[\w/+.-]+|(?:std\w+|math|limits|float|assert|string|features|time|errno|wchar|opencl-c[\w-]*|__clang\w+)\.h)'' file not found'
    needs: amd

jit-rocm-headers-missing:
  - any:
      - 'fatal error: ''(?:hip|roc)\w*[/_.][^'']*'' file not found'

jit-header-conflict:
  - any:
      - 'error: (?:typedef )?redefinition (?:of|with different types)'
      - 'error: reference to ''\w+'' is ambiguous'
      - 'error: too (?:many|few) template arguments for class template'
      - 'error: (?:__host__ |__device__ )+function ''\w+'' cannot overload'
    unless: '__clang_(?:cuda|hip)'
    needs: run-time-compile

compiler-flag-skew:
  - any:
      - 'error: (?:unknown argument|unsupported option):? ''-'
      - 'Unknown command line argument ''-'
      - 'error: invalid argument ''-[^'']*'' (?:only |not )allowed'
    needs: amd
  # MIGraphX and build systems pass flags to find out whether the compiler takes them.
  - any:
      - 'error: unknown warning option ''-'
      - 'error: argument unused during compilation: ''-'
    needs: compile-given-up

solver-unsupported-on-target:
  - any:
      - 'No CK_AMD_GPU_GFX\S* macro defined'
      - 'undefined hidden symbol: llvm\.amdgcn\.'
      - 'error: (?:not a valid operand|invalid operand for instruction|instruction not supported on this GPU|cannot compile inline asm)'
      - 'error: ''__builtin_amdgcn\w+'' needs target feature'
      - 'kernels? are not supported on gfx\w+'
      - 'error: (?:invalid instruction|operands are not valid for this GPU|directive (?:requires|not supported on) gfx|literal operands are not supported)'
      - 'LLVM ERROR: Cannot select: intrinsic %llvm\.amdgcn'
      - 'undeclared identifier ''CK_BUFFER_RESOURCE_3RD_DWORD'''
      - 'error: "?Need to define \(only\) one GPU target'
      - 'Illegal instruction detected: '
      - 'error: "?(?:Only [\w ,/]{0,40}[Gg][Ff][Xx]|[Uu]nsupported (?:gfx|GPU|arch|target))'
      - '''gfx[^'']*'' is not a recognized processor'
    needs: device-code

target-id-mismatch:
  - any:
      - 'amd_comgr_action_info_set_isa_name.{0,160}INVALID_ARGUMENT'
      - 'error: \S+ does not match target id'
      - 'invalid target ID ''gfx\w+:'
      - '(?i)(?:xnack|sramecc) (?:setting|mode|feature) .{0,60}(?:mismatch|does not match)'

jit-failed:
  - any:
      - 'Code object build failed'
      - 'HIPRTC_ERROR_COMPILATION'
      - 'comgr status = ERROR'
    quote: &first-error
      - '(?:(?::\d+|clang[\w+.-]*|lld): |\] |\n)(?:fatal )?error: (?!unknown warning option)'
      - '(?:: |\] |\n)error: unknown warning option'
      - 'Code object build failed|HIPRTC_ERROR_COMPILATION'
  - any:
      - 'errors? generated'
    quote: *first-error
    needs: compile-given-up

gemm-launch-failed:
  - any:
      - 'hipBlasLt call failed with status'
      - 'Tensile solution found, but (?:unknown )?exception thrown'
      - 'rocBLAS error: (?:No Tensile solution found|(?:unknown )?exception thrown) for'

tensile-library-missing:
  - any:
      - '(?:Cannot read|Could not load) \S*TensileLibrary'
      - 'No paths matched \S*(?:library|gfx)'
      - 'TensileLibrary\S*\.(?:dat|yaml)\W{0,3} ?(?:No such file|Illegal seek|not found)'
      - 'Could not initialize Tensile'
    unless: 'No devices found'

code-object-missing-for-target:
  - any:
      - 'hipErrorNoBinaryForGpu'
      - '(?i)HIP error: invalid device function|hipErrorInvalidDeviceFunction'
    ambiguous: true
  - any:
      - 'Unable to find code object for all current devices'
      - 'No compatible code objects found'
      - 'No device code available for function'
      - 'Cannot find CO in the bundle'
  - any: ['no kernel image is available for execution']
    needs: amd

index-overflow:
  - any:
      - 'Lengths? must be (?:> 0|greater than 0)'
      - '(?i)(?:tensor|workspace|input|element).{0,60}(?:exceeds|larger than|does not fit|too large for) .{0,20}(?:INT_MAX|int32|32.bit)'
    needs: amd

memory-access-fault:
  - any:
      - 'Memory access fault by GPU'
      - 'HSA_STATUS_ERROR_MEMORY_(?:APERTURE_VIOLATION|FAULT)'
  - any:
      - 'amdgpu.{0,60}(?:retry page fault|\] page fault|VM_L2_PROTECTION_FAULT|GPU fault detected)'
    doubted_by: graphics-process
  - any: ['hipErrorIllegalAddress']
    ambiguous: true
  - any: ['an illegal memory access was encountered']
    needs: amd

# MIOpenDriver's own verification. Its exit status for this is a multiple of 256, which reads as 0.
wrong-result:
  - any:
      - '\b(?:Forward|Backwards?) [\w ]+ FAILED\b'
      - '(?:CTC \w+|(?:hidden|cell) state|ReduceTensor\(\)[a-z ]*) FAILED\b'
    needs: miopen
    said_by: libMIOpen

no-applicable-solver:
  - any:
      - 'No suitable algorithm was found to execute the required'
      - 'MIOpen.{0,300}(?:No solver found|[Cc]onvolution cannot be executed due to incorrect params|Algorithm cannot be executed)'
    # A fusion plan that has no solver is no fault: the caller then runs its parts one by one.
    unless: '(?i)fusion|Info2? \['

heuristic-model-missing:
  - any:
      - 'Unable to load (?:\w+ ){0,3}file: ?\S*\.model'
      - 'Unable to load .{0,300}\.k?tn\.model'

# Tensile's host code leaves out staggerUIter when StaggerU is 0, but its source kernels still declare
# it, so the last three arguments are shifted and the last is missing. In the disassembly of rocBLAS
# 7.2.4 for gfx803 and gfx1010, none of the 96 kernels with such a name uses any of the three.
# The signature is for what the virtual GPU says of a launch.
unused-argument-missing:
  - any:
      - '^Cijk_\w+_KLS_\w+_PK0_\w+_SU0_\w+ takes \d+ bytes of arguments, and got \d+: 4 too few'
      # rocFFT declares a last argument, scale_factor, that these kernels' source never names again.
      - '^bluestein_(pad|fft|res)_mul_\w+ takes \d+ bytes of arguments, and got 120: [248] too few'

assembler-missing:
  - any:
      - 'Path to assembler is not provided'
      - 'Specified assembler does not support AMDGPU'

system-db-missing:
  - any:
      - 'Missing system database file'
      - 'Unable to read system database file'
      - 'File is unreadable: \S*\.[fp]?db\.txt'
    unless: '\.u[kfp]?db'

harmless-message:
  - any:
      - '(?:xnack|sramecc) ''\w+'' was requested for a processor that does not support it'
      - 'Warning \[IsEnoughWorkspace\]'
      - 'amdgpu\.ids: No such file'
      - 'Attempting to use hipBLASLt on an? unsupported architecture! Overriding'
      - 'expandable_segments not supported'
      - 'was not compiled with (?:flash|memory efficient) attention'
      - 'NUMA node read from SysFS had negative value'
      - '(?:Could not load dynamic library|image Python extension).{0,200}lib(?:cud|cub|cuf|cur|cus|nv|jpeg|png)'
