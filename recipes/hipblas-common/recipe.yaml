# The header that hipBLAS and hipBLASLt share.
format: 1
name: hipblas-common
version: "7.2.4"
license: MIT
source:
  debian: [libhipblas-common-dev]
files:
  development: [usr/include/*, usr/lib/x86_64-linux-gnu/cmake]
