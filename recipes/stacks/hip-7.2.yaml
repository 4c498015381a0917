# The HIP runtime of ROCm 7.2 alone, for projects that use none of ROCm's libraries.
format: 1
name: hip-7.2
based_on: rocm-7.2

roots:
  # Where the recipes of "apps" are built: ROCm's compiler on the base's own glibc, libstdc++ and
  # Python. So what they link is there where their packages are installed.
  apps:
    suites: [trixie]
    packages: [bash, cmake, coreutils, dash, diffutils, findutils, g++, grep, libdrm-amdgpu1,
               libedit2, libelf1t64, libffi8, libnuma1, libz3-4, make, mawk, ninja-build, pkgconf,
               python3, sed]
    without_depends: [clang-22/sid, clang-tools-22/sid, libclang-common-22-dev/sid,
                      libclang-cpp22/sid, libclang-rt-22-dev/sid, libllvm22/sid, libxml2-16/sid,
                      lld-22/sid, llvm-22/sid, llvm-22-linker-tools/sid, rocm-cmake/sid,
                      hipcc/experimental, libamd-comgr-dev/experimental, libamd-comgr3/experimental,
                      libamdhip64-7/experimental, libamdhip64-dev/experimental,
                      libhiprtc-builtins7/experimental, libhiprtc7/experimental,
                      libhsa-runtime-dev/experimental, libhsa-runtime64-1/experimental,
                      rocm-device-libs-22/experimental]

release:
  version: "7.2.4"
  revision: 1
  summary: The HIP runtime of ROCm 7.2
  prefix: /opt/rocsmith/hip-7.2
  recipes: [hip]
  supported_targets: [gfx803, gfx900, gfx906, gfx908, gfx90a, gfx90c, gfx942, gfx950, gfx1010, gfx1011,
                      gfx1012, gfx1030, gfx1031, gfx1032, gfx1033, gfx1034, gfx1035, gfx1036, gfx1100,
                      gfx1101, gfx1102, gfx1103, gfx1150, gfx1151, gfx1152, gfx1153, gfx1200, gfx1201]
  served_targets: []
  unsupported_because: The virtual GPU has no model of it.
  workloads: []
  executed: []
