# Other people's tools, which judge what rocsmith makes. Lock with `./nox -s checkers`.
format: 1
name: checkers

suites:
  trixie: {}
  sid: {accept_expired: true}

roots:
  # Configures the roots that need it.
  tools:
    suites: [trixie]
    packages: [fakeroot]
  installers:
    suites: [trixie]
    essential: true
    packages: [apt, dnf, gnupg, makepkg, mawk, pacman-package-manager, rpm]
  linters:
    suites: [trixie]
    essential: true
    packages: [lintian, mawk, rpm, rpmlint]
  # A maintainer's machine, which has no rocsmith.
  maintainer:
    suites: [sid]
    essential: true
    packages: [apt, build-essential, cmake, debhelper, fakeroot, hipcc, libarchive-tools, makepkg, mawk,
               libsqlite3-dev, python3, rocm-cmake, pacman-package-manager, rpm, zstd]
  # A compiler beside the wrong frugally-deep.
  other-reader:
    suites: [trixie]
    packages: [coreutils, dash, g++, libfdeep-dev]
  images:
    suites: [trixie]
    packages: [docker-registry, skopeo]
  # What must still work on a slimmed binary.
  debuggers:
    suites: [trixie]
    packages: [binutils, coreutils, dash, elfutils, gdb-minimal, patchelf]
  # The tools that run a package's own tests, and the runtime of what "maintainer" compiles.
  testers:
    suites: [sid]
    essential: true
    packages: [apt, autopkgtest, cmake, dpkg-dev, fakeroot, libamdhip64-6, libarchive-tools, make, makepkg,
               mawk, pkg-rocm-tools, rpm]
  # Debian's own judge of a package, and a Docker engine that has the containerd image store.
  review:
    suites: [sid]
    essential: true
    packages: [dash, lintian, mawk]
  containerd:
    suites: [sid]
    packages: [dash, docker.io, oras]
  # The baseline of a benchmark.
  bootstrap:
    suites: [trixie]
    essential: true
    packages: [apt, apt-utils, fakeroot, mawk, mmdebstrap]
