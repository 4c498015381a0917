# The last frugally-deep that reads Keras 2 models. For miopen-source, and never built, as that is.
format: 1
name: frugally-deep
version: "0.15.31"
license: MIT
source:
  archives:
    - name: frugally-deep
      url: https://github.com/Dobiasd/frugally-deep/archive/refs/tags/v0.15.31.tar.gz
      sha256: 49bf5e30ad2d33e464433afbc8b6fe8536fc959474004a1ce2ac03d7c54bc8ba
requires: [eigen, functionalplus, nlohmann-json]
build:
  root: tools
  cmake: {}
files:
  build: [usr]
