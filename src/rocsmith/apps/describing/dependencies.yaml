# What provides the things that projects look for. Names are in lower case, as CMake's
# find_package(), Meson's dependency(), pkg-config and the linker know them.

# The first of these stacks that has all the recipes that a project needs is its base.
stacks: [hip-7.2, rocm-7.2, rocm-7.2-math]
# The targets to suggest for a first test: both sizes of wave, and the newest family.
first_targets: gfx90a,gfx1100,gfx1201

# ROCm's libraries, each with the recipe that ships it.
recipes:
  hipblas: hipblas
  hipblas-common: hipblas-common
  hipblaslt: hipblaslt
  hipfft: hipfft
  hiprand: hiprand
  miopen: miopen
  rocblas: rocblas
  rocfft: hipfft
  rocrand: hiprand
  rocsolver: hipblas

# ROCm's libraries that are only headers: Debian's source packages, and what each builds.
headers:
  suite: experimental
  libraries:
    hipcub: {hipcub: libhipcub-dev, rocprim: librocprim-dev}
    rocprim: {rocprim: librocprim-dev}
    rocthrust: {rocprim: librocprim-dev, rocthrust: librocthrust-dev}
    rocwmma: {rocwmma: librocwmma-dev}

# The library that each folder of headers belongs to, for projects that only #include it.
includes: {hipblas: hipblas, hipblaslt: hipblaslt, hipcub: hipcub, hipfft: hipfft, hiprand: hiprand,
           miopen: miopen, rocblas: rocblas, rocfft: rocfft, rocprim: rocprim, rocrand: rocrand,
           rocsolver: rocsolver, rocwmma: rocwmma, thrust: rocthrust}

# Debian 13 has these for an older ROCm, which must not be mixed in.
without_recipe: [amd_smi, composable_kernel, hipsolver, hipsparse, hipsparselt, hiptensor, migraphx,
                 rccl, rocalution, rocm_smi, rocprofiler-sdk, rocsparse, roctracer, roctx64]

# Every build has these, or they are another vendor's.
present: [amd_comgr, amdclang++, amddevicelibs, amdhip64, bash, clang, clang++, cmake, cuda, cudatoolkit,
          dl, hip, hip-lang, hipcc, hipconfig, hiprtc, hsa-runtime64, m, make, ninja, nvcc, pkg-config,
          pkgconfig, pthread, python, python3, pythoninterp, rocm, rocmcmakebuildtools, rt, sed, sh,
          stdc++, stdc++fs, threads]

# Debian 13's packages. Their run-time libraries are found in Debian's index. A required library
# that is not listed is looked for as libNAME-dev.
libraries:
  absl: [libabsl-dev]
  benchmark: [libbenchmark-dev]
  blas: [libopenblas-dev]
  boost: [libboost-dev]
  bzip2: [libbz2-dev]
  catch2: [libcatch2-dev]
  catch2-with-main: [libcatch2-dev]
  cli11: [libcli11-dev]
  curl: [libcurl4-openssl-dev]
  cxxopts: [libcxxopts-dev]
  doctest: [doctest-dev]
  eigen3: [libeigen3-dev]
  expat: [libexpat1-dev]
  fftw: [libfftw3-dev]
  fftw3: [libfftw3-dev]
  fftw3f: [libfftw3-dev]
  fmt: [libfmt-dev]
  fortran: [gfortran]
  gflags: [libgflags-dev]
  git: [git]
  glm: [libglm-dev]
  glog: [libgoogle-glog-dev]
  gmock: [libgmock-dev]
  gmock_main: [libgmock-dev]
  gsl: [libgsl-dev]
  gtest: [libgmock-dev, libgtest-dev]
  gtest_main: [libgtest-dev]
  hdf5: [libhdf5-dev]
  jpeg: [libjpeg-dev]
  jsoncpp: [libjsoncpp-dev]
  lapack: [libopenblas-dev]
  libcurl: [libcurl4-openssl-dev]
  liblzma: [liblzma-dev]
  libpng: [libpng-dev]
  libxml-2.0: [libxml2-dev]
  libxml2: [libxml2-dev]
  libzstd: [libzstd-dev]
  mpi: [libopenmpi-dev]
  nanobind: [nanobind-dev, python3-dev]
  nlohmann_json: [nlohmann-json3-dev]
  openblas: [libopenblas-dev]
  opencv: [libopencv-dev]
  opencv4: [libopencv-dev]
  openssl: [libssl-dev]
  perl: [perl]
  png: [libpng-dev]
  protobuf: [libprotobuf-dev, protobuf-compiler]
  pybind11: [pybind11-dev, python3-dev]
  pythonlibs: [python3-dev]
  spdlog: [libspdlog-dev]
  sqlite3: [libsqlite3-dev]
  tbb: [libtbb-dev]
  tiff: [libtiff-dev]
  yaml-cpp: [libyaml-cpp-dev]
  z: [zlib1g-dev]
  zlib: [zlib1g-dev]
  zstd: [libzstd-dev]
# No package of the project needs these at run time.
for_builds_only: [benchmark, catch2, fortran, git, gmock, gtest, nanobind, perl, pybind11, pythonlibs]

# Packages for the components of a library. "*" is any component that Debian has a package for.
components:
  boost: {"*": "libboost-*-dev", unit_test_framework: libboost-test-dev}
  python: &python {development: python3-dev, development.module: python3-dev,
                   development.embed: python3-dev, numpy: python3-numpy}
  python3: *python

# What differs with the C++ compiler. `alone` is taken without its dependencies, as the compiler is.
by_compiler:
  openmp:
    g++: {depends: [libgomp1]}
    hipcc: {alone: [libomp-22-dev/sid], packages: [libomp5-19], depends: [libomp5-19]}

# Python distributions whose package is not python3-NAME.
python:
  beautifulsoup4: [python3-bs4]
  build: []
  cmake: []
  cython: [cython3]
  meson: [meson]
  meson-python: [python3-mesonpy]
  nanobind: [nanobind-dev, python3-nanobind]
  ninja: []
  oldest-supported-numpy: [python3-numpy]
  opencv-python: [python3-opencv]
  opencv-python-headless: [python3-opencv]
  patchelf: []
  pillow: [python3-pil]
  pytest: []
  python: []
  pyyaml: [python3-yaml]
  scikit-build: [python3-skbuild]
  scikit-image: [python3-skimage]
  scikit-learn: [python3-sklearn]
  setuptools: []
  wheel: []
# Debian builds these without ROCm.
python_without_rocm: [cupy, jax, tensorflow, torch, triton]
