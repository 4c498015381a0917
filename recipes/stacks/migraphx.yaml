# Debian's MIGraphX for ONNX inference, with the MIOpen 6.4 and the BLAS libraries that it links.
# It runs on Debian sid, whose HIP runtime and clang compile its kernels.
format: 1
name: migraphx

suites:
  trixie: {}
  # Locked from a mirror that was frozen, so the index was past Valid-Until.
  sid: {accept_expired: true}

roots:
  base:
    suites: [sid]
    essential: true
    packages: [apt, clang-21, clang-tools-21, libamdhip64-dev, libboost-atomic1.90.0,
               libboost-filesystem1.90.0, libbz2-1.0, libprotobuf32t64, libroctx64-4, libsqlite3-0,
               lld-21, llvm-21, mawk, rocm-device-libs-21]
  tools:
    suites: [trixie]
    packages: [cmake, coreutils, dash, dpkg, fakeroot, g++, gzip, make, patchelf, pigz]
  # Writes the models of the tests.
  python:
    suites: [trixie]
    packages: [coreutils, dash, python3-minimal]

release:
  version: "7.1.1"
  revision: 2
  summary: MIGraphX for ONNX inference on AMD GPUs
  maintainer: rocsmith <rocsmith@example.org>
  prefix: /opt/rocsmith/migraphx
  recipes: [migraphx]
  depends: [clang-21, clang-tools-21, libamdhip64-dev, lld-21, llvm-21, rocm-device-libs-21]
  suites: [sid]
  default_targets: [gfx1100]
  supported_targets: [gfx908, gfx90a, gfx1030, gfx1100, gfx1101, gfx1102]
  unsupported_because: Debian's MIGraphX or rocBLAS 6.4.4 has no code for it.
  workloads: [inference, lstm-dropout]
  executed: [numerics, gemm-fp64-zero-alpha]
  image: migraphx
