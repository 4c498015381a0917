# A base for projects that do not build with HIP 7 yet. It ships no ROCm: their packages are for
# Debian sid, and depend on its ROCm 6.4.
format: 1
name: hip-6.4

suites:
  trixie: {}
  # Locked from a mirror that was frozen, so the index was past Valid-Until.
  sid: {accept_expired: true}

roots:
  base:
    suites: [sid]
    essential: true
    packages: [apt, libamdhip64-6, mawk]
  apps:
    suites: [sid]
    packages: [bash, cmake, coreutils, dash, diffutils, findutils, g++, grep, hipcc, make, mawk,
               ninja-build, pkgconf, python3, rocm-cmake, sed]
  tools:
    suites: [trixie]
    packages: [cmake, coreutils, dash, dpkg, fakeroot, g++, gzip, make, patchelf, pigz]

release:
  version: "6.4"
  summary: Built against Debian's ROCm 6.4
  maintainer: rocsmith <rocsmith@example.org>
  prefix: /usr
  recipes: []
  suites: [sid]
  default_targets: [gfx1100]
  supported_targets: [gfx900, gfx906, gfx908, gfx90a, gfx90c, gfx942, gfx1010, gfx1011, gfx1012,
                      gfx1030, gfx1031, gfx1032, gfx1034, gfx1036, gfx1100, gfx1101, gfx1102, gfx1103,
                      gfx1150, gfx1151, gfx1152, gfx1153, gfx1200, gfx1201]
  unsupported_because: Debian's HIP 6.4 does not start on it.
  workloads: []
  image: runtime
