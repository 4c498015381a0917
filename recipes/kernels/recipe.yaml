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
    compile_each() {
      # Generic targets need version 6 of the code object format.
      xargs -L1 -P"$JOBS" hipcc --genco --no-gpu-bundle-output -O3 -mcode-object-version=6
    }
    # Reading HIP's headers is most of a compile, so each variant reads them once.
    echo '#include <hip/hip_runtime.h>' >"$BUILDDIR/headers.hip"
    for variant in $GFX_VARIANTS; do
      echo "'$BUILDDIR/headers.hip' --offload-arch=$variant -o '$BUILDDIR/$variant.pch'" \
        -S -Xclang -emit-pch -fpch-instantiate-templates
    done | compile_each
    for kernel in conv2d lstm; do
      for variant in $GFX_VARIANTS; do
        # Without -cuid, the code would hold a hash of the command line.
        source="kernels/$kernel.hip -cuid=$kernel --offload-arch=$variant"
        source="$source -Xclang -include-pch -Xclang '$BUILDDIR/$variant.pch'"
        if [ "$variant" = "$GFX" ]; then
          echo "$source -o '$folder/$kernel.hsaco'"
        else
          echo "$source -o '$folder/$kernel.$(echo "$variant" | tr : -).hsaco'"
        fi
      done
    done | compile_each
    chmod 644 "$folder"/*
  needs:
    deb: [hipcc]
    rpm: [hipcc, rocm-hip-devel]
    arch: [hip-runtime-amd]
files:
  target:
    - usr/share/rocsmith/kernels/{gfx}
tests:
  conv2d:
    modules: share/rocsmith/kernels/{gfx}/conv2d*.hsaco
    workload: numerics-conv
  lstm:
    modules: share/rocsmith/kernels/{gfx}/lstm*.hsaco
    workload: numerics-lstm
