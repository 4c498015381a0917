# rocsmith's own tools, which every stack and subject shares. It releases nothing.
format: 1
name: toolbox

suites:
  trixie: {}
  sid: {accept_expired: true}
  experimental: {accept_expired: true}

roots:
  # Used where the host has no bubblewrap.
  sandbox:
    suites: [trixie]
    packages: [bubblewrap]
  # Decompresses large packages on several cores.
  xz-utils:
    suites: [trixie]
    packages: [xz-utils]
  # Compresses what `slim` rewrites, to the same bytes on every machine.
  compressors:
    suites: [trixie]
    packages: [pigz, zstd]
  # Checks signatures and resolves dependencies for `rocsmith lock`.
  resolver:
    suites: [trixie]
    packages: [apt, dash, debian-archive-keyring, dpkg]
  # Reads .rpm subjects.
  rpm:
    suites: [trixie]
    packages: [coreutils, dash, rpm]
  # Applies the patches of recipes.
  patch:
    suites: [trixie]
    packages: [patch]
  # Makes rpm, Arch and source packages, and repositories.
  packaging:
    suites: [trixie]
    essential: true
    packages: [apt-utils, createrepo-c, dpkg-dev, fakeroot, libarchive-tools, makepkg, mawk,
               pacman-package-manager, rpm, zstd]
  # Works out a package's dependencies with dpkg-shlibdeps.
  shlibdeps:
    suites: [trixie]
    packages: [binutils, dpkg-dev]
  # Pushes images and their referrers to a registry.
  oras:
    suites: [trixie]
    packages: [oras]
  # Builds the virtual GPU and the probe, and writes kernel databases.
  device:
    suites: [trixie]
    packages: [gcc, libc6-dev, libmsgpack-c-dev, libzstd-dev, sqlite3]
    without_depends: [libamdhip64-dev/experimental, libmiopen-dev/experimental]
  # Disassembles kernels for the interpreter, and finds their source lines.
  llvm:
    suites: [sid]
    packages: [libc6, libedit2, libllvm22]
    without_depends: [llvm-22]
  # The shell of a reproduction, whose subject may have none.
  busybox:
    suites: [trixie]
    without_depends: [busybox-static]
  # Tags and repairs wheels. It is pure Python, and runs in the root that built the wheel.
  auditwheel:
    suites: [sid]
    without_depends: [python3-auditwheel, python3-packaging, python3-pyelftools]
