# Where distributions, AMD and Python wheels put ROCm's libraries. The first MIOpen found is taken.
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

# The file names of ROCm's shared libraries.
libraries: '^lib(MIOpen|migraphx|rccl|amdhip|amd_comgr|hsa-runtime|hip|roc(?!ksdb|smith|\.|_))[\w-]*\.so(\.\d[\w.-]*)?(?<!\.debug)(?<!\.hmac)(?<!\.dvc)(?<!\.py)$'

# Folders that hold nothing which a program loads: headers, manuals, caches and debug information.
not_loaded: '/(include|share/(doc|man|locale)|lib(64)?/debug|\.(debug|cache|triton|git)|__pycache__)$'
# The folders of this machine that belong to the subject "/".
host_folders: [/usr, /opt]
# The libraries that load data files, each with a pattern for the paths of those files.
data_files:
  libMIOpen: '/miopen/|/include/|/amdgcn/bitcode/|/lib/gcc/|/(amd)?clang[^/]*$'
  librocblas: '/rocblas/'
  libhipblaslt: '/hipblaslt/'

# The variables of this machine that the subject "/" runs with.
variables: '^(MIOPEN_|ROCBLAS_|HIPBLASLT_|HIP_|HIPRTC_|HSA_|ROCM_PATH$|CCC_OVERRIDE_OPTIONS$|LD_LIBRARY_PATH$|PATH$)'

# Folders in which distributions, AMD and CI systems build.
build_folders: '/(build|builddir|builds|tmp|var/tmp|home|root|__w|therock|startdir|long_pathname\w*)/'

# Libraries with Tensile files: the variable that moves them, where they are from the library, and
# files that the library needs if it has their name as a string.
tensile:
  librocblas:
    variable: ROCBLAS_TENSILE_LIBPATH
    folders: [rocblas/*/library, rocblas/library, ../rocblas/library, library]
    needs: []
  libhipblaslt:
    variable: HIPBLASLT_TENSILE_LIBPATH
    folders: [hipblaslt/*/library, hipblaslt/library, ../hipblaslt/library, library]
    needs: [TensileLiteLibrary_lazy_Mapping]
