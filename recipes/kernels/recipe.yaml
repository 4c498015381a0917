# rocsmith's own kernels. Compiling them proves the toolchain and the device libraries.
format: 1
name: kernels
version: "1.0"
license: MIT
source:
  files: [kernels/conv2d.hip, kernels/lstm.hip]
build:
  per_target: true
  script: |
    folder="$DESTDIR/usr/share/rocsmith/kernels/$GFX"
    mkdir -p "$folder"
    for kernel in conv2d lstm; do
      # Without -cuid, the code would hold a hash of the command line.
      hipcc --genco --no-gpu-bundle-output --offload-arch="$GFX" -O3 -cuid="$kernel" \
        "kernels/$kernel.hip" -o "$folder/$kernel.hsaco"
    done
files:
  target:
    - usr/share/rocsmith/kernels/{gfx}
