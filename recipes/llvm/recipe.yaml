# comgr links LLVM, and the HIP runtime opens comgr, so LLVM ships even where nothing is compiled.
format: 1
name: llvm
version: "22.1.8"
license: Apache-2.0 WITH LLVM-exception
source:
  debian: [libllvm22]
requires: [system-libraries]
files:
  common:
    - usr/lib/x86_64-linux-gnu/libLLVM.so.*
