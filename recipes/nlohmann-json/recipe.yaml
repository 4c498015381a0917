format: 1
name: nlohmann-json
version: "3.11.3"
license: MIT
source:
  debian_sources: [nlohmann-json3/trixie]
build:
  root: tools
  cmake:
    options: {JSON_BuildTests: false}
files:
  build: [usr]
