# Debian sid's HSA runtime. The distribution's HIP loads this copy for the stack's libraries, and it
# hides the cards that they have no code for.
format: 1
name: hsa-6.4
version: "6.4.3"
license: NCSA
source:
  debian: [libhsa-runtime64-1]
files:
  common: [usr/lib/x86_64-linux-gnu/libhsa-runtime64.so.*]

defaults:
  libraries: [lib/x86_64-linux-gnu/libhsa-runtime64.so.1]
