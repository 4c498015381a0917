# Debian's ROCm 7.2 as one self-contained tree, for any distribution with glibc 2.38.
format: 1
name: rocm-7.2

suites:
  trixie: {}
  # These two were locked from a mirror that was frozen, so their indexes were past Valid-Until.
  sid: {accept_expired: true}
  experimental:
    accept_expired: true
    only_sources: [miopen, rocblas, rocm-hipamd, rocm-llvm, rocminfo, rocr-runtime, rocrand, roctracer]

roots:
  # The clean distribution that the packages are tested in, and the image's first layer.
  base:
    suites: [trixie]
    essential: true
    packages: [apt, mawk]
  # Stages files, and makes packages and layers. Its glibc is that of the base.
  tools:
    suites: [trixie]
    packages: [cmake, coreutils, dash, dpkg, fakeroot, g++, gzip, make, patchelf, pigz]
  # Compiles device code.
  build:
    suites: [sid, experimental]
    packages: [coreutils, dash, hipcc]
  # The subject upstream:rocm-7.2.
  upstream:
    suites: [sid, experimental]
    packages: [libmiopen1]

release:
  version: "7.2.4"
  summary: MIOpen, rocBLAS and the HIP runtime of ROCm 7.2
  maintainer: rocsmith <rocsmith@localhost>
  prefix: /opt/rocsmith/rocm-7.2
  recipes: [miopen, kernels]
  suites: [sid, experimental]
  default_targets: [gfx1102]
  supported_targets: [gfx803, gfx900, gfx906, gfx908, gfx90a, gfx942, gfx1010, gfx1030, gfx1100,
                      gfx1101, gfx1102, gfx1151, gfx1200, gfx1201]
  unsupported_because: rocBLAS 7.2.4 has no Tensile files for it, so it aborts in every LSTM.
  workloads: [default]
  image: runtime
