# A program that loads heuristic models as MIOpen does, with frugally-deep and all that it needs
# vendored. Use it to check models: rocsmith-model-reader /usr/share/miopen/db/*.model
format: 1
name: model-reader
version: "0.18.2"
license: MIT AND BSL-1.0 AND MPL-2.0
summary: Checker for MIOpen's heuristic models
source:
  debian_sources: [eigen3/trixie, frugally-deep, libfplus, nlohmann-json3/trixie]
  files: [recipes/model-reader/reader.cpp]
build:
  root: tools
  script: |
    mkdir -p "$DESTDIR/usr/bin"
    # -I comes before the system's folders, so a system copy cannot take the place of these.
    # The networks are tiny, and optimising would triple the time to compile.
    g++ -std=c++17 -O0 -s -Ifrugally-deep/include -Ilibfplus/include -Ieigen3 \
      -Inlohmann-json3/include recipes/model-reader/reader.cpp -o "$DESTDIR/usr/bin/rocsmith-model-reader"
  needs:
    deb: []
    rpm: [gcc-c++]
    arch: [gcc]
files:
  common: [usr]
