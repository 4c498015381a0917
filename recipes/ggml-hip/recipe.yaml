# ggml's HIP backend, as one module for each target. ggml loads the one that scores highest.
format: 1
name: ggml-hip
version: "0.27.0"
license: MIT
summary: HIP backend of the ggml tensor library
source:
  debian_sources: [ggml]
  files: [recipes/ggml-hip/score.cpp]
requires: [hipblas, llama-cpp]
build:
  per_target: true
  script: |
    clang++-22 -O2 -fPIC -D__HIP_PLATFORM_AMD__ -DTARGET="\"$GFX\"" -c recipes/ggml-hip/score.cpp \
      -o "$BUILDDIR/score.o"
    # ggml unloads each module after scoring it, which the HIP runtime would not survive.
    cmake -S ggml -B "$BUILDDIR" -DCMAKE_BUILD_TYPE=Release -DCMAKE_SKIP_RPATH=ON \
      -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22 -DCMAKE_HIP_COMPILER=clang++-22 \
      -DGPU_TARGETS="$GFX" -DGGML_HIP=ON -DGGML_BACKEND_DL=ON -DGGML_NATIVE=OFF -DGGML_CPU=OFF \
      -DGGML_BUILD_TESTS=OFF -DGGML_BUILD_EXAMPLES=OFF \
      -DCMAKE_MODULE_LINKER_FLAGS="$BUILDDIR/score.o -s -Wl,-z,nodelete"
    cmake --build "$BUILDDIR" --parallel "$JOBS" --target ggml-hip
    install -D "$BUILDDIR/bin/libggml-hip.so" "$DESTDIR/usr/libexec/llama.cpp/libggml-hip-$GFX.so"
files:
  target: ["usr/libexec/llama.cpp/libggml-hip-{gfx}.so"]
tests:
  # A short prompt takes ggml's own kernels, and a long one takes hipBLAS too.
  llama-bench:
    run: |
      "$PREFIX/libexec/llama.cpp/make-test-model" -a '^llama$' -o "$HOME"
      "$PREFIX/bin/llama-bench" -m "$HOME/llama-dense.gguf" -p 8,64 -n 8 -r 1

repairs:
  - cures: library-unresolved
    why: It is built on sid's glibc 2.43, whose sqrtf only drops the error handling of SVID.
    lower_glibc: [sqrtf]
