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
               pacman-package-manager, rpm, zstd]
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
  # The baseline of a benchmark.
  bootstrap:
    suites: [trixie]
    essential: true
    packages: [apt, apt-utils, fakeroot, mawk, mmdebstrap]
