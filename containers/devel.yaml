# The runtime image with the development files, hipcc, CMake and the device libraries.
# Its base is Debian sid, which this hipcc needs.
format: 1
repository: rocsmith/devel
user: "1000:1000"
parts: [common, development, target]
suites: [sid, experimental]
packages: [cmake, hipcc, make]
environment:
  HOME: /tmp
  PATH: /usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
  CMAKE_PREFIX_PATH: /opt/rocsmith/rocm-7.2
  CPATH: /opt/rocsmith/rocm-7.2/include
  LIBRARY_PATH: /opt/rocsmith/rocm-7.2/lib/x86_64-linux-gnu
  LD_RUN_PATH: /opt/rocsmith/rocm-7.2/lib/x86_64-linux-gnu
links:
  /usr/bin/cc: clang-22
  /usr/bin/c++: clang++-22
  # XLA looks in amdgcn/bitcode under $ROCM_PATH, or else under /opt/rocm.
  /opt/rocm/amdgcn: /usr/lib/llvm-22/lib/clang/22/amdgcn
  # hipcc brings a second HIP runtime, and a process must not load both.
  /usr/lib/x86_64-linux-gnu/libamdhip64.so.7: /opt/rocsmith/rocm-7.2/lib/x86_64-linux-gnu/libamdhip64.so.7
tests:
  compile: hipcc --genco --offload-arch="$GFX" "$KERNELS/conv2d.hip" -o conv2d.hsaco
  clang: test -s "$(clang-22 -print-resource-dir)/amdgcn/bitcode/opencl.bc"
  xla: test -s /opt/rocm/amdgcn/bitcode/opencl.bc
  link: |
    echo '#include <miopen/miopen.h>
    int main() { size_t a, b, c; return miopenGetVersion(&a, &b, &c); }' >version.cpp
    hipcc --offload-arch="$GFX" version.cpp -lMIOpen -Wl,-rpath,"$LD_RUN_PATH" -o version
    ./version
  default-target: hipcc --genco "$KERNELS/conv2d.hip" -o conv2d.co && grep -q "amdhsa--$GFX" conv2d.co
  cmake: |
    mkdir plain && cd plain
    printf 'cmake_minimum_required(VERSION 3.21)\nproject(p C CXX)\nadd_executable(p p.cpp)' >CMakeLists.txt
    echo '#include <iostream>
    int main() { std::cout << "built"; }' >p.cpp
    cmake -B build && cmake --build build && build/p
