# hipRAND and rocRAND.
format: 1
name: hiprand
version: "7.2.4"
license: MIT AND BSD-3-Clause
source:
  debian: [libhiprand-dev, libhiprand1, librocrand-dev, librocrand1]
  files: [recipes/checks/compare.h, recipes/checks/device_array.h, recipes/hiprand/check.cpp]
requires: [hip]
build:
  root: tools
  script: |
    mkdir -p "$DESTDIR/usr/bin"
    g++ -D__HIP_PLATFORM_AMD__ -Iusr/include recipes/hiprand/check.cpp -o "$DESTDIR/usr/bin/check" \
      -L"usr/$LIBDIR" -Wl,--allow-shlib-undefined -l:libamdhip64.so.7 -lhiprand
files:
  common: [usr/lib/x86_64-linux-gnu/*.so.*]
  development: [usr/include/*, usr/lib/x86_64-linux-gnu/cmake, usr/lib/x86_64-linux-gnu/*.so]
  test: [usr/bin/check]
tests:
  generate: {run: $TESTS/bin/check, compares: true}
