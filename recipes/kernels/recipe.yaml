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
    folder="$DESTDIR/usr/share/rocsmith/kernels/$GFX"
    mkdir -p "$folder"
    for variant in $GFX_VARIANTS; do
      [ "$variant" = "$GFX" ] && suffix= || suffix=".$(echo "$variant" | tr : -)"
      for kernel in conv2d lstm; do
        # Without -cuid, the code would hold a hash of the command line.
        # Generic targets need version 6 of the code object format.
        hipcc --genco --no-gpu-bundle-output --offload-arch="$variant" -O3 -cuid="$kernel" \
          -mcode-object-version=6 "kernels/$kernel.hip" -o "$folder/$kernel$suffix.hsaco"
      done
    done
    chmod 644 "$folder"/*
  needs:
    deb: [hipcc]
    rpm: [hipcc, rocm-hip-devel]
    arch: [hip-runtime-amd]
files:
  target:
    - usr/share/rocsmith/kernels/{gfx}
tests:
  conv2d: {modules: "share/rocsmith/kernels/{gfx}/conv2d*.hsaco", workload: numerics-conv}
  lstm: {modules: "share/rocsmith/kernels/{gfx}/lstm*.hsaco", workload: numerics-lstm}
