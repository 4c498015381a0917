# Where distributions, AMD and Python wheels put ROCm's libraries. The first one found is taken.
prefixes:
  - /opt/rocsmith/*
  - /opt/rocm
  - /opt/rocm/core-*
  - /opt/rocm-*
  - /usr/local
  - /usr
  - /usr/lib64/rocm/rocm-*
  - /usr/lib/python3/dist-packages/*
  - /usr/lib*/python3*/site-packages/*
  - /usr/local/lib*/python3*/*-packages/*
  - /opt/*/lib/python3*/site-packages/*
  - /opt/*/envs/*/lib/python3*/site-packages/*
library_folders: [lib/x86_64-linux-gnu, lib64, lib]
# Where a prefix has its compiler.
compiler_folders: [bin, llvm/bin, "lib/llvm*/bin"]
compilers: [hipcc, amdclang++, clang++]
# Once ROCM_PATH is set, clang looks for the device libraries only in the first of these.
device_library_folders:
  - amdgcn/bitcode
  - lib/llvm/amdgcn/bitcode
  - lib/amdgcn/bitcode
  - lib/llvm*/lib/clang/*/amdgcn/bitcode
  - lib/llvm*/lib/clang/*/lib/amdgcn/bitcode

# The names of ROCm's source packages and recipes, and those of the packages of a HIP compiler.
projects: '^(amdrocm|amdsmi|composable-kernel|hip(?!py|erc|hop)|migraphx|miopen|rccl|roc(?!k))'
compiler_packages: '^(clang|lld|libclang-(common|rt))(-|$)'

# The file names of ROCm's shared libraries.
libraries: '^lib(MIOpen|migraphx|rccl|amdhip|amd_comgr|hsa-runtime|hip|roc(?!ksdb|smith|\.|_))[\w-]*\.so(\.\d[\w.-]*)?(?<!\.debug)(?<!\.hmac)(?<!\.dvc)(?<!\.py)$'

# Folders that are not searched, as no program loads anything from them. Not all of .cache is listed,
# because some tools keep whole Python environments there. In uv's archives, those are the entries
# that have a folder named lib.
not_loaded: >-
  (?x) /(
    share/(doc|man|locale) | usr/lib(64)?/debug | \.(debug|build-id|git|triton|ccache) | __pycache__
    | \.cache/(comgr|miopen|s?ccache|triton|torch_extensions|vllm|go-build|pip|rocsmith)
    | \.cache/pypoetry/(cache|artifacts)
    | \.cache/uv/((wheels|sdists|builds|git|simple)-v\d+ | archive-v\d+/[^/]+/(?!lib(64)?$)[^/]+)
  )$
# Headers, which are not opened, to save time.
headers: '/include/.*\.(h|hh|hpp|hxx|tcc|inc|def)$'
# The folders of this machine that belong to the subject "/".
host_folders: [/usr, /opt]

# The variables of this machine that the subject "/" runs with.
variables: '^(MIOPEN_|ROCBLAS_|HIPBLASLT_|HIP_|HIPRTC_|HSA_|ROCM_PATH$|CCC_OVERRIDE_OPTIONS$|LD_LIBRARY_PATH$|PATH$)'

# Folders in which distributions, AMD and CI systems build.
build_folders: '/(build|builddir|builds|tmp|var/tmp|home|root|__w|therock|startdir|long_pathname\w*)/'
