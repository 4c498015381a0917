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
some_targets_only: [libhipblaslt, libhipsparselt, librccl, librocshmem, libMIOpenCK,
                    libomptarget, libcgpu, libmgpu]

# A target in the name of a file or a folder: a processor, a family, a product or an architecture.
target_label: >-
  (?P<name>gfx\d+(?:[-_]\d+)?[-_]generic|gfx\d[0-9a-fx]{0,3}(?![0-9])|(?<![a-z0-9])(?:mi\d{2,3}[ax]?|navi\d[\dx]|[cr]dna\d)(?![a-z0-9]))(?:[-_](?:all|dgpu|igpu|dcgpu)(?![a-z]))?(?:[-_:.](?:xnack|sramecc)(?:[-_](?:on|off|plus|minus)|[+-])?)*
# Prefixes that hold one target's build, each with the folder of the default build. This is Fedora's.
target_prefixes:
  '/(lib64)/rocm/gfx\w+/lib/': '/\1/'
# Code objects whose names differ from target to target by design.
sets_differ: '/TensileLibrary[^/]*$'

# Folders of plugins, which may use the symbols of the program that opens them.
plugin_folders: '/(plugins?|modules?)(/|$)|/lib(64|exec)?/(?!(.*/)?(lib|lib64|x86_64-linux-gnu)$).'
# Where a base has such programs.
program_folders: [/usr/bin, /usr/sbin, /usr/local/bin]
# Symbols that come from ROCm or from the library's own kernels, and never from such a program.
rocm_symbols: '^_*(hip|hsa_|amd_comgr_|miopen|nccl|roc(blas|fft|rand|solver|sparse))|__device_stub__'

# The ROCm release in a library's file name. `add` is added to the major version.
releases:
  - {pattern: '\.so\.\d+\.\d+\.([5-9])0(\d)\d\d$', add: 0}
  - {pattern: '^lib(?:amdhip64|hiprtc|hiprtc-builtins)\.so\.(\d+)\.(\d+)', add: 0}
  - {pattern: '^librocblas\.so\.([4-9])\.(\d+)', add: 2}
# Packages whose version is that of their ROCm release.
release_packages: '^(miopen|miopen-hip|rocblas|rocrand|hipblaslt|rocm-hipamd|hip-runtime-amd|rocr-runtime|hsa-rocr|rocm-llvm|comgr|rocm-device-libs)$'
