# Where distributions, AMD and Python wheels put ROCm's libraries. The first MIOpen found is taken.
prefixes:
  - /opt/rocsmith/*
  - /opt/rocm
  - /opt/rocm-*
  - /usr/local
  - /usr
  - /usr/lib/python3/dist-packages/*
  - /usr/lib*/python3*/site-packages/*
  - /usr/local/lib*/python3*/*-packages/*
  - /opt/*/lib/python3*/site-packages/*
  - /opt/*/envs/*/lib/python3*/site-packages/*
library_folders: [lib/x86_64-linux-gnu, lib64, lib]

# The file names of ROCm's shared libraries.
libraries: '^lib(MIOpen|migraphx|rccl|amdhip|amd_comgr|hsa-runtime|hip|roc(?!ksdb|smith))[\w-]*\.so(\.[\w.-]+)?$'

# The variables of this machine that the subject "/" runs with.
variables: '^(MIOPEN_|ROCBLAS_|HIPBLASLT_|HIP_|HIPRTC_|HSA_|ROCM_PATH$|CCC_OVERRIDE_OPTIONS$|LD_LIBRARY_PATH$|PATH$)'

# Folders in which distributions, AMD and CI systems build.
build_folders: '/(build|builddir|builds|tmp|var/tmp|home|root|__w|therock|startdir|long_pathname\w*)/'
