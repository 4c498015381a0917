# The catalogue of findings. Causes stand before their consequences, and are reported in that order.
# A signature is a regular expression, in RE2's syntax, for a kind of log line. A line that also
# matches `unless` shows something else.

dependency-unsatisfiable:
  severity: error
  cause: A package depends on something that its distribution does not have.
  fix: Correct its Depends, or build it for this suite.
library-damaged:
  severity: error
  cause: A library or a code object cannot be loaded.
  fix: Ship the whole file. Look for an interrupted copy, a full disk, or a link to a file left out.
library-unresolved:
  severity: error
  cause: A library, a symbol or a symbol version that is needed is not there.
  fix: Add the package that provides it to the dependencies, or rebuild against the one that ships.
  signatures:
    - 'cannot open shared object file'
    - 'version `[\w.]+'' not found \(required by'
    - ': undefined symbol: \w+'
    - 'symbol lookup error: '
    - '(?:amdhip64|MIOpen|rocblas|hiprtc|amd_comgr)[\w.-]*\.dll.{0,80}(?:not found|could not be found|dependencies)'
    - 'lib(?:amdhip|MIOpen|roc|hip|hsa|amd_comgr)[\w.-]* => not found'
  unless: '__(?:oclc|ockl|ocml)_|lib(?:cud|cub|cuf|cur|cus|cupti|nv|nccl|jpeg|png|torch_cuda|c10_cuda)|image Python extension|dlerror|dlopen|[Ff]ailed to load|[Cc]ould not load'

executable-stack:
  severity: error
  cause: A library asks for an executable stack, which glibc 2.41 and later refuse.
  fix: Link it with -Wl,-z,noexecstack, or run patchelf --clear-execstack on it.
  signatures:
    - 'cannot enable executable stack'

llvm-duplicate-in-process:
  severity: error
  cause: Two copies of LLVM or comgr are loaded into one process.
  fix: Link every component against the same shared LLVM, or hide the symbols of a static copy.
  signatures:
    - 'Option ''[^'']*'' registered more than once'
    - 'inconsistency in registered CommandLine options'
    - 'Option ''[^'']*'' already exists!'

dlopen-name-missing:
  severity: error
  cause: A library is opened at run time by a name that is not installed.
  fix: Ship that name with the run-time package. Unversioned links are often in -dev packages only.
  signatures:
    - '(?i)hip runtime failed to load'
    - 'HIPRTC error log empty'
    - 'library not found for device gfx'
    - '(?:[Cc]ould not|[Ff]ailed to|[Uu]nable to|[Cc]annot) (?:load|dlopen|open)(?: dynamic| shared)?(?: library)?:? \W?\S*lib(?:amdhip|hip|MIOpen|roc|amd_comgr|hsa|rccl)[\w-]*\.so'
    - 'dlopen\b.{0,100}lib(?:amdhip|hip|MIOpen|roc|amd_comgr|hsa|rccl)[\w.-]*: cannot open'

git-lfs-pointer:
  severity: error
  cause: A data file is a Git LFS or DVC pointer, and not the data.
  fix: Run `git lfs pull` or `dvc pull` before building, or build from a release tarball.
  signatures:
    - '\.bz2 is not a bzip2 file'
    - 'version https://git-lfs\.'
    - '\.(?:kdb|db|fdb\.txt) could not be extracted'
    - 'parse error at line 1, column 1: .{0,120}last read: ''v'''

gfx-override-invalid:
  severity: error
  cause: HSA_OVERRIDE_GFX_VERSION is empty or malformed, and the runtime then finds no GPU.
  fix: Unset it, or give it three numbers, such as 10.3.0.
  signatures:
    - 'Invalid HSA_OVERRIDE_GFX_VERSION format'
    - '(?i)HSA_OVERRIDE_GFX_VERSION\S* (?:\S+ ){0,2}is invalid'

kfd-permission:
  severity: error
  cause: The user cannot open /dev/kfd.
  fix: Add the user to the groups render and video, and log in again. With Docker, use --group-add.
  signatures:
    - '/dev/kfd.{0,40}(?:Permission denied|Operation not permitted|EACCES|EPERM)'
    - 'is not (?:a )?member of \W?(?:render|video)\W? group'
    - '/dev/dri/renderD\d+.{0,40}Permission denied'
    - 'Permission denied.{0,10}/dev/kfd'

runtime-start-failed:
  severity: error
  cause: The HIP or HSA runtime aborts at start, or rejects this card.
  fix: Use a runtime that supports the card. On gfx803 with ROCm 7, set HSA_DISABLE_IMAGE=1.
  signatures:
    - 'Unsupported HSA device'
    - 'addrlib\S*:\d+: .{0,300}Assertion'

model-reader-mismatch:
  severity: error
  cause: A heuristic model has a layout or a layer that the reader inside libMIOpen cannot load.
  fix: Vendor frugally-deep 0.15 in the MIOpen build, or migrate the model.
  signatures:
    - 'tensor_shape_variable needs to be an array'
    - 'unknown layer type: \w+'
    - 'fdeep.{0,200}(?:json\.exception|needs to be|not supported|unknown layer)'
    - 'json\.exception\.\w+\.\d+\].{0,80}(?:batch_shape|batch_input_shape|inbound_nodes|keras_history)'

user-db-unusable:
  severity: error
  cause: The user's kernel cache or database is unwritable, corrupt or shared between jobs.
  fix: Remove ~/.cache/miopen and ~/.config/miopen, or give each job local folders of its own with MIOPEN_CUSTOM_CACHE_DIR and MIOPEN_USER_DB_PATH.
  signatures:
    - 'SQLite.{0,120}(?:disk image is malformed|disk I/O error|database is locked|locking protocol|readonly database|disk is full)'
    - 'Timeout while waiting for [Dd]atabase'
    - '(?:Cannot open database file|[Uu]nable to (?:open|create)|File is unwritable|SQLite database:).{0,200}\.u[kfp]?db'
    - '(?:Permission denied|Read-only file system|[Qq]uota exceeded|No space left).{0,160}(?:[./]miopen|miopen-lockfiles)'
    - 'Error creating file .{0,200} for locking'
    - 'Db lock has failed to lock'
    - 'filesystem(?:::| error).{0,200}(?:\.(?:cache|config)[/\\]+miopen|\.u[kfp]?db|miopen-lockfiles)'
system-db-unreadable:
  severity: error
  cause: A system database is in WAL mode, is corrupt, or has another schema.
  fix: Make it again with the MIOpen that ships, and switch it to journal_mode=DELETE.
  signatures:
    - 'Internal error while accessing SQLite database'
    - 'Invalid fields in table: \w+ disabling access'
    - 'SQLite prepare error'
    - 'Cannot open database file'
    - 'file is not a database'
  unless: 'disk image is malformed|disk I/O error|database is locked|locking protocol|readonly database|disk is full|\.u[kfp]?db|\.(?:cache|config)[/\\]miopen'

kernel-source-missing:
  severity: error
  cause: A solver is on, but its kernel source was removed from libMIOpen.
  fix: Turn the solver off (MIOPEN_DEBUG_GCN_ASM_KERNELS=0 for assembly), or restore the source.
  signatures:
    - 'Failed to load kernel source: \S+'

jit-compiler-missing:
  severity: error
  cause: The compiler that MIOpen calls is not where MIOpen was told it is.
  fix: Build MIOpen with the installed path of the compiler, and depend on its package.
  signatures:
    - '/(?:amd)?clang[\w+.-]*: (?:command )?(?:not found|No such file)'
    - '(?:Can''t execute|Failed cmd: ) ?''?\S*clang[^\n]*(?:32512|127)\b'
    - 'Can''t execute \S*(?:hcc|clang-ocl|hipcc)'

device-libs-missing:
  severity: error
  cause: The compiler cannot find the device bitcode libraries.
  fix: Install them in amdgcn/bitcode under clang's resource folder, and depend on their package.
  signatures:
    - 'cannot find ROCm device library'
    - 'bitcode module .{0,80} was not found'
    - '(?:opencl|ocml|ockl|oclc_\w+)(?:\.amdgcn)?\.bc''?(?::| does not exist| not found).{0,20}(?:No such file|$)'
    - 'no such file or directory: ''\S*(?:opencl|ocml|ockl|oclc_\w+)(?:\.amdgcn)?\.bc'
    - '(?i)cannot find (?:HIP|AMDGPU) device lib'

device-libs-version-skew:
  severity: error
  cause: The device libraries and the compiler are from different releases.
  fix: Build the device libraries with the compiler that ships, and tie the two packages together.
  signatures:
    - '\(Producer: ''LLVM[^'']*'' Reader: ''LLVM'
    - 'Invalid attribute group entry'
    - 'Opaque pointers are only supported in -opaque-pointers mode'
    - 'undefined (?:hidden |protected )?symbol: __(?:oclc|ockl|ocml)_\w+'

code-object-version-mismatch:
  severity: error
  cause: The code object version does not fit the runtime or the device libraries.
  fix: Use a compiler, device libraries and runtime of one ROCm release.
  signatures:
    - 'code_object_version'': IDs have conflicting values'
    - '(?i)unsupported (?:AMDHSA )?code object version'
    - 'invalid integral value ''\d'' in ''-mcode-object-version'
    - '(?i)code object v\d+ is (?:not|no longer) supported'
    - 'HSA_STATUS_ERROR_INVALID_CODE_OBJECT'

jit-cxx-headers-missing:
  severity: error
  cause: The run-time compiler cannot find the C or C++ headers.
  fix: Depend on the libstdc++ and libc headers that the compiler looks for, or ship them.
  signatures:
    - 'fatal error: ''(?:[a-z_]+|(?:bits|sys|gnu|linux|asm)/[\w/+.-]+|(?:std\w+|math|limits|float|assert|string|features|time|errno|wchar|opencl-c[\w-]*|__clang\w+)\.h)'' file not found'

jit-rocm-headers-missing:
  severity: error
  cause: The run-time compiler cannot find the HIP or rocRAND headers.
  fix: Depend on the packages that have those headers, or ship them. The libraries are not needed.
  signatures:
    - 'fatal error: ''(?:hip|roc)\w*[/_.][^'']*'' file not found'

jit-header-conflict:
  severity: error
  cause: MIOpen's kernel headers clash with those of the system.
  fix: Use the C++ headers that this MIOpen was released for, or patch its kernel headers.
  signatures:
    - 'error: (?:typedef )?redefinition (?:of|with different types)'
    - 'error: reference to ''\w+'' is ambiguous'
    - 'error: too (?:many|few) template arguments for class template'
    - 'error: (?:__host__ |__device__ )+function ''\w+'' cannot overload'

compiler-flag-skew:
  severity: error
  cause: MIOpen passes a flag that this compiler rejects.
  fix: Patch the flag out of MIOpen, or use the compiler of the same ROCm release.
  signatures:
    - 'error: (?:unknown argument|unsupported option):? ''-'
    - 'Unknown command line argument ''-'
    - 'error: invalid argument ''-[^'']*'' (?:only |not )allowed'
    - 'error: unknown warning option ''-'
    - 'error: argument unused during compilation: ''-'

solver-unsupported-on-target:
  severity: error
  cause: A solver is on, but cannot be compiled or assembled for this target.
  fix: Turn that solver off for this target with its MIOPEN_ variable, or patch it.
  signatures:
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

target-id-mismatch:
  severity: error
  cause: xnack or sramecc differ between the code and the device.
  fix: Build without the feature suffix, or once for each setting.
  signatures:
    - 'amd_comgr_action_info_set_isa_name.{0,160}INVALID_ARGUMENT'
    - 'error: \S+ does not match target id'
    - 'invalid target ID ''gfx\w+:'
    - '(?i)(?:xnack|sramecc) (?:setting|mode|feature) .{0,60}(?:mismatch|does not match)'
jit-failed:
  severity: error
  cause: A kernel did not compile.
  fix: Read the compiler's messages in the log.
  signatures:
    - 'Code object build failed'
    - 'HIPRTC_ERROR_COMPILATION'
    - 'comgr status = ERROR'
    - 'errors? generated'

declared-target-missing:
  severity: error
  cause: A package declares a target for which it has no code.
  fix: Build it for that target, or take the target out of X-ROCm-GPU-Architecture.
gemm-launch-failed:
  severity: error
  cause: rocBLAS or hipBLASLt could not run a GEMM.
  fix: Ship the library's whole Tensile folder for this target, from the same build as the library.
  signatures:
    - 'hipBlasLt call failed with status'
tensile-library-missing:
  severity: error
  cause: rocBLAS or hipBLASLt lacks Tensile files for the target.
  fix: Build it for this target, and ship its library folder.
  signatures:
    - '(?:Cannot read|Could not load) \S*TensileLibrary'
    - 'Could not initialize Tensile'
    - 'No paths matched \S*(?:library|gfx)'
    - 'TensileLibrary\S*\.(?:dat|yaml)\W{0,3} ?(?:No such file|Illegal seek|not found)'


code-object-stripped:
  severity: error
  cause: A code object has lost its symbol table, which the runtime's loader needs.
  fix: Keep .hsaco and .co files away from strip (dh_strip -X, %__strip, options=(!strip)).

code-object-missing-for-target:
  severity: error
  cause: A library has no device code for the target.
  fix: Add the target to GPU_TARGETS and build it again.
  signatures:
    - 'hipErrorNoBinaryForGpu'
    - '(?i)HIP error: invalid device function|hipErrorInvalidDeviceFunction'
    - 'no kernel image is available for execution'
    - 'Unable to find code object for all current devices'
    - 'No compatible code objects found'
    - 'No device code available for function'
    - 'Cannot find CO in the bundle'

index-overflow:
  severity: error
  cause: A size or an index passed 32 bits.
  fix: Split the batch or the sequence until every buffer has fewer than 2^31 elements.
  signatures:
    - 'Lengths? must be (?:> 0|greater than 0)'
    - '(?i)(?:tensor|workspace|input|element).{0,60}(?:exceeds|larger than|does not fit|too large for) .{0,20}(?:INT_MAX|int32|32.bit)'

launch-invalid:
  severity: error
  cause: A launch breaks the limits of the kernel or of the device.
  fix: Turn off the solver that makes this launch, and report the workload to MIOpen.

memory-access-fault:
  severity: error
  cause: Device memory was addressed outside its buffers.
  fix: Turn off the solver that does it, and report the workload to MIOpen.
  signatures:
    - 'Memory access fault by GPU'
    - 'HSA_STATUS_ERROR_MEMORY_(?:APERTURE_VIOLATION|FAULT)'
    - 'an illegal memory access was encountered|hipErrorIllegalAddress'
    - 'amdgpu.{0,60}(?:retry page fault|\] page fault|VM_L2_PROTECTION_FAULT|GPU fault detected)'

lds-race:
  severity: warning
  cause: Two waves use the same LDS with no barrier between them, and one of them writes.
  fix: Add a barrier. It is an error when a result is wrong in either order of the waves.
wrong-result:
  severity: error
  cause: A result differs from the reference.
  fix: Turn off the solver that gives it, and report the workload to MIOpen.
  # MIOpenDriver's own verification. Its exit status for this is a multiple of 256, which reads as 0.
  signatures:
    - '\b(?:Forward|Backwards?) [\w ]+ FAILED\b'
    - '(?:CTC \w+|(?:hidden|cell) state|ReduceTensor\(\)[a-z ]*) FAILED\b'
kernel-db-stale:
  severity: error
  cause: A kernel database was not made for this MIOpen build.
  fix: Make it again with this build, and tie its package to the exact version of the library.

out-of-memory:
  severity: error
  cause: The program asked for more memory than the card has. That is no packaging fault.
  fix: Use a smaller model or batch, or name a card with more memory in --gfx.

crashed:
  severity: error
  cause: The workload or program failed, for a reason that has no code of its own.
  fix: Read the end of the log.

gpu-backend-not-loaded:
  severity: error
  cause: The program did not find or load its ROCm back end, and launched no kernel.
  fix: Install its ROCm back end where it looks for it, and unset variables that hide the GPU, such as HIP_VISIBLE_DEVICES. If it should launch nothing, pass --no-launch.

image-test-failed:
  severity: error
  cause: A test in an image's definition failed.
  fix: Add what it lacks to the image's "packages", "files" or "links".

limit-outlived:
  severity: error
  cause: A workload that a recipe declares as a limit no longer fails.
  fix: Remove the limit from the recipe.

mixed-rocm-versions:
  severity: warning
  cause: Components come from different ROCm releases.
  fix: Build and install them from one release.

build-path-leak:
  severity: warning
  cause: A path that is used at run time points into the build folder.
  fix: Configure with the installed paths, and set the RUNPATH to $ORIGIN or leave it out.

heuristics-disabled:
  severity: warning
  cause: MIOpen was built without its model reader, so it picks solvers blindly.
  fix: Build it with MIOPEN_ENABLE_AI_IMMED_MODE_FALLBACK and MIOPEN_ENABLE_AI_KERNEL_TUNING on.

heuristic-model-missing:
  severity: warning
  cause: A model that MIOpen looks for is absent, so it picks solvers blindly.
  fix: Ship the .model files in MIOpen's system database folder.
  signatures:
    - 'Unable to load (?:\w+ ){0,3}file: ?\S*\.model'
    - 'Unable to load .{0,300}\.k?tn\.model'

# Tensile's host code leaves out staggerUIter when StaggerU is 0, but its source kernels still declare
# it, so the last three arguments are shifted and the last is missing. In the disassembly of rocBLAS
# 7.2.4 for gfx803 and gfx1010, none of the 96 kernels with such a name uses any of the three.
# The signature is for what the virtual GPU says of a launch.
unused-argument-missing:
  severity: warning
  cause: rocBLAS launches a fallback kernel without an argument that it declares and does not use.
  fix: Nothing is needed for this launch. Tensile's host code and its source kernels should agree.
  signatures:
    - '^Cijk_\w+_KLS_\w+_PK0_\w+_SU0_\w+ takes \d+ bytes of arguments, and got \d+: 4 too few'

lds-over-read:
  severity: warning
  cause: A kernel reads past an LDS array, which is harmless only if it discards the value.
  fix: Nothing is needed while results are right. The read gives NaN here, so any use shows.
assembler-missing:
  severity: warning
  cause: MIOpen has no assembler, so it turns its assembly solvers off and is slower.
  fix: Build MIOpen with MIOPEN_AMDGCN_ASSEMBLER set to the installed clang, or with comgr.
  signatures:
    - 'Path to assembler is not provided'
    - 'Specified assembler does not support AMDGPU'

left-out:
  severity: warning
  cause: A repair leaves out files that upstream ships.
  fix: Remove the repair once its cause is gone.

licence-text-missing:
  severity: warning
  cause: No licence text was found for something that is vendored.
  fix: Name its file in the recipe's "source.license_files".

system-db-missing:
  severity: warning
  cause: There is no database for this target and compute-unit count, so first use is slow.
  fix: Precompile for this card, or name the kernel database after the target alone (gfx1030.kdb).
  signatures:
    - 'Missing system database file'
    - 'Unable to read system database file'
    - 'File is unreadable: \S*\.[fp]?db\.txt'
  unless: '\.u[kfp]?db'

only-fallback-solvers:
  severity: warning
  cause: Only MIOpen's naive and GEMM solvers apply to a convolution, so it will be slow.
  fix: Use a MIOpen with its assembly or Composable Kernel solvers, such as AMD's build. MIOPEN_FIND_MODE=FAST saves the time that a first run spends on timing the naive solver.

device-code-not-launched:
  severity: warning
  cause: A library ships with device code that no test has launched.
  fix: Give its recipe a test that launches one of its kernels.

served-by-other-code:
  severity: note
  cause: The card has no code of its own, and the runtime takes it for a compatible processor.
  fix: Nothing is needed. To turn this off, set HSA_OVERRIDE_GFX_VERSION to the card's own version.

harmless-message:
  severity: note
  cause: This message also comes in runs that work.
  fix: Nothing is needed. Look for the cause elsewhere.
  signatures:
    - '(?:xnack|sramecc) ''\w+'' was requested for a processor that does not support it'
    - 'Warning \[IsEnoughWorkspace\]'
    - 'amdgpu\.ids: No such file'
    - 'Attempting to use hipBLASLt on an? unsupported architecture'
    - 'expandable_segments not supported'
    - 'was not compiled with (?:flash|memory efficient) attention'
    - 'NUMA node read from SysFS had negative value'
    - '(?:Could not load dynamic library|image Python extension).{0,200}lib(?:cud|cub|cuf|cur|cus|nv|jpeg|png)'
target-excluded:
  severity: note
  cause: A recipe excludes this target, so its package has nothing of that recipe.
  fix: Remove the exclusion once its cause is gone.

slim-changed-behaviour:
  severity: error
  cause: The slimmed copy does not do what the original does, so it was not written.
  fix: Report this as a fault of rocsmith. If the program reads another target's files on purpose, add that target to --gfx.

slim-unproven:
  severity: warning
  cause: A part of the proof for the slimmed copy is missing.
  fix: Give a COMMAND that passes under `rocsmith run` in the original, and --base if the subject has no HIP runtime.

device-code-trimmed:
  severity: note
  cause: Other targets' code was dropped from fat binaries. No GPU has loaded such a file.
  fix: If a GPU refuses it, report it, and use the original or an image that is not trimmed.
