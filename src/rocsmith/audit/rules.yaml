# What the audit knows about ROCm's libraries. Patterns are regular expressions.

# Libraries that these open by name. A name counts when it is a whole string in the library.
opened_by_name:
  libhiprtc: 'lib(amdhip64|amd_comgr)\.so[.\d]*'
  libamdhip64: 'libamd_comgr\.so[.\d]*'

# Libraries that make "libNAME.so" of these strings, and open that.
opened_by_stem:
  libtensorflow_framework: 'amdhip64|MIOpen|rocblas|hipfft|rocfft|hiprand|rocrand|hipsparse|rocsolver|hipsolver'
# Any other binary needs each ROCm library whose name it has as a string, except for these two lists.
# Binaries that only look whether there is a GPU:
probes_only: 'lib(LLVM|clang|omptarget|hwloc|fabric|uc[mt]|python)|.*-arch(-\d+)?$'
# Libraries for profiling and monitoring, which programs do without:
optional_libraries: 'lib(roctx|roctracer|rocprof|rocm_smi|rocm-core|hipblaslt)'

# A string in a comgr that was built without its SPIR-V translator.
no_spirv: COMGR_DISABLE_SPIRV

# These support only some targets by design, so a missing one is a warning.
some_targets_only: [libhipblaslt, libhipsparselt, librccl, librocshmem, libMIOpenCK]

# The ROCm release in a library's file name. `add` is added to the major version.
releases:
  - {pattern: '\.so\.\d+\.\d+\.([5-9])0(\d)\d\d$', add: 0}
  - {pattern: '^lib(?:amdhip64|hiprtc|hiprtc-builtins)\.so\.(\d+)\.(\d+)', add: 0}
  - {pattern: '^librocblas\.so\.([4-9])\.(\d+)', add: 2}
# Packages whose version is that of their ROCm release.
release_packages: '^(miopen|miopen-hip|rocblas|rocrand|hipblaslt|rocm-hipamd|hip-runtime-amd|rocr-runtime|hsa-rocr|rocm-llvm|comgr|rocm-device-libs)$'
