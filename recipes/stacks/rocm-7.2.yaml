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
  # Where recipes are built from source.
  build:
    suites: [sid, experimental]
    packages: [cmake, coreutils, dash, findutils, grep, hipcc, make, sed]
  # The subject upstream:rocm-7.2.
  upstream:
    suites: [sid, experimental]
    packages: [libmiopen1]

release:
  version: "7.2.4"
  revision: 2
  summary: MIOpen, rocBLAS and the HIP runtime of ROCm 7.2
  maintainer: rocsmith <rocsmith@example.org>
  prefix: /opt/rocsmith/rocm-7.2
  recipes: [miopen, kernels]
  suites: [sid, experimental]
  default_targets: [gfx1102]
  supported_targets: [gfx803, gfx900, gfx906, gfx908, gfx90a, gfx942, gfx1010, gfx1030, gfx1100,
                      gfx1101, gfx1102, gfx1151, gfx1200, gfx1201]
  served_targets: [gfx90c, gfx1011, gfx1012, gfx1031, gfx1032, gfx1033, gfx1034, gfx1035, gfx1036,
                   gfx1103]
  unsupported_because: rocBLAS 7.2.4 has no Tensile files for it, so it aborts in every LSTM.
  workloads: [default]
  executed: [numerics, gemm-fp64-zero-alpha]
  image: runtime
  images: [devel, builder]
  overrides:
    lintian:
      dir-or-file-in-opt: The stack is a self-contained tree beside the distribution's own ROCm.
      embedded-library: Every library but glibc, libstdc++ and libgcc is vendored on purpose.
      binary-from-other-architecture: Code objects are ELF files for the GPU.
      unstripped-binary-or-object: The runtime's loader needs the symbol tables of code objects.
      malformed-deb-archive: dpkg reads zstd, though Debian's archive does not. xz would take minutes.
    rpmlint:
      dir-or-file-in-opt: The stack is a self-contained tree beside the distribution's own ROCm.
      binary-or-shlib-defines-rpath: Vendored libraries find each other by $ORIGIN.
      files-duplicated-waste: The run-time compiler's headers ship as their packages have them.
      incorrect-fsf-address: Other people's licence notices are not edited.
      no-binary: The development package has links and CMake files for x86-64 libraries.
      no-signature: Signing is a later step, by `rocsmith publish --sign`.
