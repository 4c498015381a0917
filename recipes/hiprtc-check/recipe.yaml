# Ships nothing. In a stack with no MIOpen, it tests that hiprtc compiles with the shipped headers.
format: 1
name: hiprtc-check
version: "1.0"
license: MIT
source:
  files: [recipes/checks/compare.h, recipes/checks/device_array.h, recipes/hiprtc-check/check.cpp]
requires: [hip]
build:
  root: tools
  script: |
    mkdir -p "$DESTDIR/usr/bin"
    g++ -D__HIP_PLATFORM_AMD__ recipes/hiprtc-check/check.cpp -o "$DESTDIR/usr/bin/check" \
      -Wl,--allow-shlib-undefined -l:libamdhip64.so.7 -lhiprtc
files:
  test: [usr/bin/check]
tests:
  compile: {run: $TESTS/bin/check, compares: true}
