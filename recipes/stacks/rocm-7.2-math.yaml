# More of ROCm 7.2, in the prefix of rocm-7.2 and each in packages of its own, such as
# rocsmith-rocm-7.2-hipblas-gfx1100.
format: 1
name: rocm-7.2-math
based_on: rocm-7.2

suites:
  experimental:
    only_sources: [hipblas, hipblas-common, hipblaslt, hipfft, hiprand, rocfft, rocsolver]

release:
  packages:
    hipblas-common: [hipblas-common]
    hipblas: [hipblas]
    hipblaslt: [hipblaslt]
    hipfft: [hipfft]
    hiprand: [hiprand]
    rocminfo: [rocminfo]
