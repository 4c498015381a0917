# What the audit knows about ROCm's libraries. Patterns are regular expressions.

# Libraries that these open by name. A name counts when it is a whole string in the library.
opened_by_name:
  libhiprtc: 'lib(amdhip64|amd_comgr)\.so[.\d]*'
  libamdhip64: 'libamd_comgr\.so[.\d]*'

# Libraries with Tensile files: the variable that moves them, and where they are from the library.
tensile:
  librocblas:
    variable: ROCBLAS_TENSILE_LIBPATH
    folders: [rocblas/*/library, rocblas/library, ../rocblas/library, library]
  libhipblaslt:
    variable: HIPBLASLT_TENSILE_LIBPATH
    folders: [hipblaslt/*/library, hipblaslt/library, ../hipblaslt/library, library]

# Other folders with code objects, from a library's own.
code_object_folders: ["*", "*/library", ../share/*/kernels/*, ../../share/*/kernels/*]

# These support only some targets by design, so a missing one is a warning.
some_targets_only: [libhipblaslt, libhipsparselt, librccl, librocshmem, libMIOpenCK]

# The ROCm release in a library's file name. `add` is added to the major version.
releases:
  - {pattern: '\.so\.\d+\.\d+\.([5-9])0(\d)\d\d$', add: 0}
  - {pattern: '^lib(?:amdhip64|hiprtc|hiprtc-builtins)\.so\.(\d+)\.(\d+)', add: 0}
  - {pattern: '^librocblas\.so\.([4-9])\.(\d+)', add: 2}
# Packages whose version is that of their ROCm release.
release_packages: '^(miopen|miopen-hip|rocblas|rocrand|hipblaslt|rocm-hipamd|hip-runtime-amd|rocr-runtime|hsa-rocr|rocm-llvm|comgr|rocm-device-libs)$'
