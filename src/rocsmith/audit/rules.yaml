# What the audit knows about ROCm's libraries. Patterns are regular expressions.

# Libraries that these open by name. A name counts when it is a whole string in the library.
opened_by_name:
  libhiprtc: 'lib(amdhip64|amd_comgr)\.so[.\d]*'
  libamdhip64: 'libamd_comgr\.so[.\d]*'

# Folders in which distributions, AMD and CI systems build.
build_folders: '/(build|builddir|builds|tmp|var/tmp|home|root|__w|therock|startdir|long_pathname\w*)/'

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

models:
  # A string that only a libMIOpen with a model reader has.
  reader: fdeep
  # The key that the reader takes an input's shape from tells its layout.
  layouts: {batch_input_shape: Keras 2, batch_shape: Keras 3}
  # Layers that frugally-deep 0.16 dropped, with the class that an older reader has for each.
  dropped_layers: {LSTM: lstm_layer, GRU: gru_layer, Bidirectional: bidirectional_layer}
  # Whose model each target uses. Only a MIOpen that has the class knows of that model.
  own: {gfx90a: Gfx90aModel, gfx942: Gfx942Model}
  shared: gfx908
  # What goes with a model, by the end of its name.
  purposes:
    .ktn.model: predicted tuning parameters for one solver
    _encoder.tn.model: predicted tuning parameters for one solver
    .tn.model: the predicted choice of solver in immediate mode

# Headers that MIOpen's kernels include, if libMIOpen has the text of the #include.
rocm_headers: [hip/hip_runtime.h, rocrand/rocrand_xorwow.h]
libc_headers: [features.h, math.h, bits/wordsize.h]
device_libraries: [ocml.bc, ockl.bc, opencl.bc]

# The ROCm release in a library's file name. `add` is added to the major version.
releases:
  - {pattern: '\.so\.\d+\.\d+\.([5-9])0(\d)\d\d$', add: 0}
  - {pattern: '^lib(?:amdhip64|hiprtc|hiprtc-builtins)\.so\.(\d+)\.(\d+)', add: 0}
  - {pattern: '^librocblas\.so\.([4-9])\.(\d+)', add: 2}
# Packages whose version is that of their ROCm release.
release_packages: '^(miopen|miopen-hip|rocblas|rocrand|hipblaslt|rocm-hipamd|hip-runtime-amd|rocr-runtime|hsa-rocr|rocm-llvm|comgr|rocm-device-libs)$'
