# Additions to Debian sid's own ROCm 6.4, under /usr. This stack ships no MIOpen.
format: 1
name: rocm-6.4

suites:
  trixie: {}
  # Locked from a mirror that was frozen, so the index was past Valid-Until.
  sid: {accept_expired: true}

roots:
  # The packages' dependencies are worked out from this root, and apt installs them into it.
  base:
    suites: [sid]
    essential: true
    packages: [apt, libamdhip64-6, mawk]
  build:
    suites: [sid]
    packages: [cmake, coreutils, dash, findutils, grep, hipcc, make, rocm-cmake, sed]
  tools:
    suites: [trixie]
    packages: [cmake, coreutils, dash, dpkg, fakeroot, g++, gzip, make, patchelf, pigz]
  # The subject upstream:rocm-6.4.
  upstream:
    suites: [sid]
    packages: [libmiopen1]
  # The same MIOpen, with the compiler and the headers that it needs at run time.
  test:
    suites: [sid]
    packages: [dash, hipcc, libmiopen1]
    without_depends: [librocrand-dev]

release:
  version: "6.4.3"
  revision: 2
  summary: Heuristic models and rocRAND for Debian's ROCm 6.4
  maintainer: rocsmith <rocsmith@example.org>
  prefix: /usr
  recipes: [miopen-models, rocrand]
  suites: [sid]
  default_targets: [gfx1102]
  supported_targets: [gfx803, gfx900, gfx906, gfx908, gfx90a, gfx1010, gfx1030, gfx1100, gfx1101,
                      gfx1102]
  unsupported_because: rocBLAS 6.4.4 has no Tensile files for it, so it aborts in every LSTM.
  workloads: [default]
  executed: [numerics]
  overrides:
    lintian:
      malformed-deb-archive: dpkg reads zstd, though Debian's archive does not. xz would take minutes.
    rpmlint:
      incorrect-fsf-address: Other people's licence notices are not edited.
      no-binary: The development package goes with libraries for x86-64.
      no-signature: Signing is a later step, by `rocsmith publish --sign`.
  # As packaged, this MIOpen compiles nothing. Its baked-in paths have no override, so these cures
  # suit a test root and not a release.
  extends:
    root: test
    links:
      /build/reproducible-path/miopen-6.4.3+dfsg/build/clang-21: /usr/bin/clang-21
    environment:
      # Drops "-isystem /usr/include", which hides <math.h> from the C++ headers.
      CCC_OVERRIDE_OPTIONS: "# X-isystem"
      # These solvers use an intrinsic that clang 21 lacks.
      MIOPEN_DEBUG_CONV_IMPLICIT_GEMM: "0"
