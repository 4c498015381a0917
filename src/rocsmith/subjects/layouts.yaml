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

# Folders that hold nothing which a program loads. A cache is listed only if its owner makes its
# content again for the card that it meets, or installs it elsewhere first: other folders of .cache
# hold whole environments. Of uv's archives, only the environments have a folder named lib.
not_loaded: >-
  (?x) /(
    share/(doc|man|locale) | usr/lib(64)?/debug | \.(debug|build-id|git|triton|ccache) | __pycache__
    | \.cache/(comgr|miopen|s?ccache|triton|torch_extensions|vllm|go-build|pip|rocsmith)
    | \.cache/pypoetry/(cache|artifacts)
    | \.cache/uv/((wheels|sdists|builds|git|simple)-v\d+ | archive-v\d+/[^/]+/(?!lib(64)?$)[^/]+)
  )$
# These are not opened, to save time.
headers: '/include/.*\.(h|hh|hpp|hxx|tcc|inc|def)$'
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
