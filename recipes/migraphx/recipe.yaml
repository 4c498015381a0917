format: 1
name: migraphx
version: "7.1.1"
license: MIT
source:
  debian: [libmigraphx-c3, migraphx, migraphx-tools]
  files: [recipes/migraphx/models.py]
requires: [blas-6.4, miopen-6.4]
build:
  root: python
  # MIGraphX looks for its compiler's driver in ../bin from its libraries, or beside them.
  script: |
    mkdir -p "$DESTDIR/usr/$LIBDIR" "$DESTDIR/usr/share/models"
    cp -a "usr/$LIBDIR"/migraphx/lib/* usr/bin/migraphx-hiprtc-driver "$DESTDIR/usr/$LIBDIR"
    python3 recipes/migraphx/models.py "$DESTDIR/usr/share/models"
files:
  common:
    - usr/bin/migraphx-driver
    - usr/lib/x86_64-linux-gnu/libmigraphx*
    - usr/lib/x86_64-linux-gnu/migraphx-hiprtc-driver
  test: [usr/share/models]
tests:
  resnet: {run: '"$PREFIX/bin/migraphx-driver" run "$TESTS/share/models/resnet.onnx"'}
  resnet-fp16: {run: '"$PREFIX/bin/migraphx-driver" run --fp16 "$TESTS/share/models/resnet.onnx"'}
  lstm: {run: '"$PREFIX/bin/migraphx-driver" run "$TESTS/share/models/lstm.onnx"'}
