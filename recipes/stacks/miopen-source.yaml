# EXPERIMENTAL: this stack locks and plans, but it has never been built. See recipes/miopen-source.
format: 1
name: miopen-source

suites:
  trixie: {}
  # Locked from a mirror that was frozen, so the index was past Valid-Until.
  sid: {accept_expired: true}

roots:
  base:
    suites: [sid]
    essential: true
    packages: [apt, libamdhip64-6, libboost-filesystem1.90.0, libbz2-1.0,
               librocblas4, libroctx64-4, libsqlite3-0, mawk]
  tools:
    suites: [trixie]
    packages: [cmake, coreutils, dash, dpkg, fakeroot, g++, gzip, make, patchelf, pigz]
  # Debian's build dependencies of MIOpen, without the four that are vendored.
  build:
    suites: [sid]
    packages: [bzip2, clang-tools-21, cmake, coreutils, dash, findutils, grep, hipcc, libamd-comgr-dev,
               libboost-filesystem-dev, libbz2-dev, libhalf-dev, libhiprtc-builtins6, librocblas-dev,
               librocrand-dev, libroctx-dev, libsqlite3-dev, libzstd-dev, make, pkgconf, rocm-cmake,
               sed, zlib1g-dev]
  # What the packages are tested over. It has no MIOpen of its own.
  test:
    suites: [sid]
    packages: [dash, hipcc, libboost-filesystem1.90.0, libhiprtc-builtins6, librocblas4, libroctx64-4,
               libsqlite3-0]
    without_depends: [librocrand-dev]

release:
  version: "6.4.3"
  summary: MIOpen built from source, with its heuristics working (experimental)
  maintainer: rocsmith <rocsmith@example.org>
  prefix: /usr
  recipes: [miopen-source]
  suites: [sid]
  default_targets: [gfx1102]
  supported_targets: [gfx803, gfx900, gfx906, gfx908, gfx90a, gfx1010, gfx1030, gfx1100, gfx1101,
                      gfx1102]
  unsupported_because: rocBLAS 6.4.4 has no Tensile files for it, so it aborts in every LSTM.
  extends: {root: test}
