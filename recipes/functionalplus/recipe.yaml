# The version that goes with frugally-deep 0.15. For miopen-source, and never built, as that is.
format: 1
name: functionalplus
version: "0.2.25"
license: BSL-1.0
source:
  archives:
    - name: functionalplus
      url: https://github.com/Dobiasd/FunctionalPlus/archive/refs/tags/v0.2.25.tar.gz
      sha256: 9b5e24bbc92f43b977dc83efbc173bcf07dbe07f8718fc2670093655b56fcee3
build:
  root: tools
  cmake: {}
files:
  build: [usr]
