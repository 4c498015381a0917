format: 1
name: eigen
version: "3.4.0"
license: MPL-2.0
source:
  debian_sources: [eigen3/trixie]
build:
  root: tools
  cmake:
    options: {BUILD_TESTING: false, EIGEN_BUILD_DOC: false}
files:
  build: [usr]
