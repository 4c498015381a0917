# rocsmith's own kernels. Compiling them proves the toolchain and the device libraries.
format: 1
name: kernels
version: "1.0"
license: MIT
summary: Small conv2d and LSTM kernels that prove a HIP toolchain
source:
  files: [kernels/conv2d.hip, kernels/lstm.hip, kernels/LICENSE]
  license_files: [kernels/LICENSE]
build:
  per_target: true
  memory_gib: 0.5
  script: |
    folder="$DESTDIR/usr/share/rocsmith/kernels/$GFX" ir="$DESTDIR/usr/share/rocsmith/ir"
    mkdir -p "$folder" "$ir"
    for kernel in conv2d lstm; do
      # Without -cuid, the code would hold a hash of the command line.
      source="kernels/$kernel.hip -cuid=$kernel"
      for variant in $GFX_VARIANTS; do
        [ "$variant" = "$GFX" ] && suffix= || suffix=".$(echo "$variant" | tr : -)"
        echo "$source --offload-arch=$variant -o '$folder/$kernel$suffix.hsaco'"
      done
      echo "$source --offload-arch=$GFX -Xclang -fembed-bitcode=all -o '$ir/$kernel.hsaco'"
    # Generic targets need version 6 of the code object format.
    done | xargs -L1 -P"$JOBS" hipcc --genco --no-gpu-bundle-output -O3 -mcode-object-version=6
    chmod 644 "$folder"/*
  needs:
    deb: [hipcc]
    rpm: [hipcc, rocm-hip-devel]
    arch: [hip-runtime-amd]
files:
  target:
    - usr/share/rocsmith/kernels/{gfx}
  test:
    - usr/share/rocsmith/ir
tests:
  conv2d:
    modules: share/rocsmith/kernels/{gfx}/conv2d*.hsaco
    ir: share/rocsmith/ir
    workload: numerics-conv
  lstm:
    modules: share/rocsmith/kernels/{gfx}/lstm*.hsaco
    ir: share/rocsmith/ir
    workload: numerics-lstm
