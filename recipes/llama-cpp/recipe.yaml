# Debian's llama.cpp programs, and its ggml with the backends for the CPU.
format: 1
name: llama-cpp
version: "0.7.0"
license: MIT AND GPL-3.0-or-later WITH GCC-exception-3.1
source:
  debian: [gcc-14-base/trixie, libggml0, libgomp1/trixie, libllama0, llama.cpp-tests, llama.cpp-tools]
build:
  root: tools
  # ggml looks for its backends beside the program, so those share a folder.
  script: |
    own="$DESTDIR/usr/libexec/llama.cpp"
    mkdir -p "$own" "$DESTDIR/usr/bin" "$DESTDIR/usr/$LIBDIR"
    cp "usr/$LIBDIR"/llama/*.so "$DESTDIR/usr/$LIBDIR"
    cp usr/bin/llama-* "usr/$LIBDIR"/ggml/backends0/*.so "$own"
    cp usr/libexec/*/llama.cpp-tests/test-llama-archs "$own/make-test-model"
    for program in usr/bin/llama-*; do
      ln -s "../libexec/llama.cpp/${program##*/}" "$DESTDIR/usr/bin"
    done
files:
  common:
    - usr/lib/x86_64-linux-gnu/*.so*
    - usr/libexec/llama.cpp
    - usr/bin

repairs:
  - cures: library-unresolved
    why: These were built against glibc 2.43, whose sqrtf only drops the error handling of SVID.
    lower_glibc: [sqrtf]
