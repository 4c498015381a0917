# Ships nothing. It is apart from ggml-hip, so that a change to the test compiles no kernels.
format: 1
name: llama-check
version: "1.0"
license: MIT
source:
  debian: [libggml-dev, libllama-dev]
  files: [recipes/checks/compare.h, recipes/llama-check/check.cpp]
requires: [ggml-hip]
build:
  root: tools
  script: |
    mkdir -p "$DESTDIR/usr/bin"
    g++ -O1 -Iusr/include recipes/llama-check/check.cpp -o "$DESTDIR/usr/bin/check" \
      -Wl,--allow-shlib-undefined -l:libllama.so.0 -l:libggml.so.0 -l:libggml-base.so.0
files:
  test: [usr/bin/check]
tests:
  logits:
    run: $TESTS/bin/check "$PREFIX/libexec/llama.cpp" "$HOME/model.gguf"
    compares: true
