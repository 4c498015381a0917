# rocRAND from source, with code for one target. It stands beside Debian's own: to use it, put
# /usr/lib/x86_64-linux-gnu/TARGET on LD_LIBRARY_PATH, or on CMAKE_PREFIX_PATH with /cmake added.
format: 1
name: rocrand
version: "6.4.3"
license: MIT
summary: Random number generators for AMD GPUs
source:
  debian_sources: [rocrand]
  patches: [include-folder.patch]
  files: [recipes/checks/compare.h, recipes/checks/device_array.h, recipes/rocrand/generate.cpp]
build:
  per_target: true
  memory_gib: 2
  cmake:
    options:
      CMAKE_CXX_COMPILER: hipcc
      # Debian's librocrand-dev has include/rocrand.
      CMAKE_INSTALL_INCLUDEDIR: include/rocsmith
      ROCM_SYMLINK_LIBS: false
      CMAKE_SHARED_LINKER_FLAGS: -s
  script: |
    mkdir -p "$DESTDIR/usr/bin"
    hipcc --offload-arch="$GFX" -I"$DESTDIR/usr/include/rocsmith" recipes/rocrand/generate.cpp \
      -L"$DESTDIR/usr/$LIBDIR/$GFX" -lrocrand -o "$DESTDIR/usr/bin/generate"
  needs:
    deb: [cmake, hipcc, rocm-cmake]
    rpm: [cmake, hipcc, rocm-cmake, rocm-hip-devel]
    arch: [cmake, hip-runtime-amd, rocm-cmake]
files:
  target: ["usr/lib/x86_64-linux-gnu/{gfx}"]
  development: [usr/include/rocsmith]
  test: [usr/bin/generate]
tests:
  generate: {run: $TESTS/bin/generate, compares: true}
