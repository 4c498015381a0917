# rocFFT and hipFFT 6.4.3 from source, as packages that Debian sid could take.
format: 1
name: fft

suites:
  trixie: {}
  # Locked from a mirror that was frozen, so the index was past Valid-Until.
  sid: {accept_expired: true}

roots:
  # The packages' dependencies are worked out from this root, and apt installs them into it.
  base:
    suites: [sid]
    essential: true
    packages: [apt, libamdhip64-dev, libhiprtc-builtins6, libhiprtc6, libsqlite3-0, mawk]
  build:
    suites: [sid]
    packages: [cmake, coreutils, dash, findutils, grep, hipcc, libsqlite3-dev, make, python3,
               rocm-cmake, sed]
  tools:
    suites: [trixie]
    packages: [cmake, coreutils, dash, dpkg, fakeroot, g++, gzip, make, patchelf, pigz]

release:
  version: "6.4.3"
  summary: Fast Fourier transforms for AMD GPUs
  maintainer: rocsmith <rocsmith@example.org>
  prefix: /usr
  recipes: [hipfft-source]
  suites: [sid]
  default_targets: [gfx1100]
  supported_targets: [gfx90a, gfx1030, gfx1100, gfx1102]
  unsupported_because: The libraries are built for a few targets only. Add it to "supported_targets".
  workloads: []
