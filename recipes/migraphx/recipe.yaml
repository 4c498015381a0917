format: 1
name: migraphx
version: "7.1.1"
license: MIT
source:
  debian: [libmigraphx-c3, migraphx, migraphx-tools]
  files: [recipes/migraphx/models.py, recipes/migraphx/verify.sh]
requires: [blas-6.4, miopen-6.4]
build:
  root: python
  # MIGraphX looks for its compiler's driver in ../bin from its libraries, or beside them.
  script: |
    mkdir -p "$DESTDIR/usr/$LIBDIR" "$DESTDIR/usr/share/models"
    cp -a "usr/$LIBDIR"/migraphx/lib/* usr/bin/migraphx-hiprtc-driver "$DESTDIR/usr/$LIBDIR"
    install -D recipes/migraphx/verify.sh "$DESTDIR/usr/bin/verify"
    python3 recipes/migraphx/models.py "$DESTDIR/usr/share/models"
files:
  common:
    - usr/bin/migraphx-driver
    - usr/lib/x86_64-linux-gnu/libmigraphx*
    - usr/lib/x86_64-linux-gnu/migraphx-hiprtc-driver
  test: [usr/bin/verify, usr/share/models]
tests:
  # At full size MIOpen and MIGraphX choose other kernels, which these two launch.
  resnet: {run: '"$PREFIX/bin/migraphx-driver" run "$TESTS/share/models/resnet.onnx"'}
  resnet-fp16: {run: '"$PREFIX/bin/migraphx-driver" run --fp16 "$TESTS/share/models/resnet.onnx"'}
  # fp32 sums under 512 terms into a result, so the bound is 4 * 2^-24 * sqrt(512).
  small: {run: $TESTS/bin/verify small 5.4e-6, compares: true}
  lstm: {run: $TESTS/bin/verify lstm 5.4e-6, compares: true}
  # fp16 rounds the weights and the result of each layer, so it is 2^-11 * sqrt(16).
  small-fp16: {run: $TESTS/bin/verify small 2e-3 --fp16, compares: true}
