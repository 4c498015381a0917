"""`slim` on wheels and images."""

import gzip
import hashlib
import io
import json
import re
import tarfile
import zipfile

import pytest
import zstandard
from installer.sources import WheelFile

from rocsmith.compression import decompressed
from rocsmith.hashing import sha256
from tests.slim.layers import image_archive, layer, read_image

WHEEL = "demo-1.0-py3-none-any.whl"


def test_a_wheel_gets_a_right_record_and_keeps_its_modes(built, slim, scratch):
    with zipfile.ZipFile(scratch / WHEEL, "w", zipfile.ZIP_DEFLATED) as wheel:
        wheel.write(built / "lib/liblld.so", "demo/a, b.so")
        wheel.write(built / "bin/pie", "demo-1.0.data/scripts/pie")
        for name in ("gfx90a", "gfx1102"):
            wheel.write(built / f"loose/{name}.hsaco", f"demo/{name}.hsaco")
        for name in ("WHEEL", "METADATA", "RECORD", "RECORD.jws"):
            wheel.writestr(f"demo-1.0.dist-info/{name}", "")
    for out in ("out", "again"):
        assert slim(scratch / WHEEL, out=scratch / out, no_proof=False).status == "pass"
    assert sha256(scratch / "out" / WHEEL) == sha256(scratch / "again" / WHEEL)
    with zipfile.ZipFile(scratch / "out" / WHEEL) as wheel:
        WheelFile(wheel).validate_record()
        script = wheel.getinfo("demo-1.0.data/scripts/pie")
        assert len(wheel.namelist()) == 6
        assert script.external_attr >> 16 & 0o777 == 0o755
        assert script.file_size < (built / "bin/pie").stat().st_size


@pytest.fixture
def layers(built):
    library, other = ((built / n).read_bytes() for n in ("lib/liblld.so", "loose/gfx90a.hsaco"))
    owned = {"uid": 7, "gid": 8, "mode": 0o4750, "pax_headers": {"SCHILY.xattr.user.a": "\udcff"}}
    return [
        layer({"etc/note": b"untouched", "usr/lib": None, "lib": "usr/lib"}),
        layer(
            {"lib/libold.so": library, "lib/hidden.co": other, "lib/libk.so": library},
            {"lib/first": library, "lib/second": ("lib/first",), "lib/third": ("lib/first",)},
            {"k/gfx90a.co": other, "k/gfx1102.co": ("k/gfx90a.co",), "k/link": "gfx90a.co"},
            {"k/own.co": (built / "loose/gfx1102.hsaco").read_bytes()},
            **owned,
        ),
        layer({"usr/lib/.wh.libold.so": b"", "usr/lib/.wh.first": b"", "usr/lib/hidden.co": b"x"}),
        layer({"usr/lib/libk.so": library}),
    ]


@pytest.mark.parametrize("compress", [bytes, gzip.compress, zstandard.compress])
def test_no_layer_has_the_removed_bytes_and_the_rest_stays(layers, slim, scratch, compress):
    settings = {"Env": ["A=b"], "Entrypoint": ["x"], "User": "7", "Labels": {"é": "<>"}}
    image_archive(scratch / "in.tar", layers, "demo:1", compress, **settings)
    for out in ("out", "again"):
        assert slim(scratch / "in.tar", out=scratch / out, no_proof=False).status == "pass"
    assert sha256(scratch / "out") == sha256(scratch / "again")

    (_, old_config, old), (tags, config, new) = (read_image(scratch / n) for n in ("in.tar", "out"))
    assert tags == ["demo:1"]
    assert config | {"rootfs": 0} == old_config | {"rootfs": 0}
    assert [a == b for a, b in zip(old, new, strict=True)] == [True, False, True, False]
    assert new[1][:2] == old[1][:2]  # The same compression, or the same start of a name.
    plain = [decompressed(io.BytesIO(blob)).read() for blob in new]
    assert config["rootfs"]["diff_ids"] == [
        f"sha256:{hashlib.sha256(data).hexdigest()}" for data in plain
    ]
    # A code object's own metadata. A bundle's table has the name after a hyphen, and keeps it.
    dropped = re.compile(rb"(?<!-)amdgcn-amd-amdhsa--gfx90a:xnack\+")
    assert any(map(dropped.search, layers))
    assert not any(map(dropped.search, plain))
    with tarfile.open(fileobj=io.BytesIO(plain[1])) as tar:
        kinds = {member.name: member.linkname or member.type for member in tar}
        facts = {
            (member.uid, member.gid, member.mode, member.pax_headers["SCHILY.xattr.user.a"])
            for member in tar
        }
    files = dict.fromkeys(("lib/second", "k/gfx1102.co", "k/own.co"), tarfile.REGTYPE)
    assert kinds == files | {"lib/third": "lib/second"}
    assert facts == {(7, 8, 0o4750, "\udcff")}


def test_the_tar_of_a_root_stays_one(layers, slim, scratch):
    (scratch / "root.tgz").write_bytes(gzip.compress(layers[3]))
    sizes = slim(scratch / "root.tgz").slimmed
    with tarfile.open(scratch / "out", "r:gz") as tar:
        assert [(member.name, member.size) for member in tar] == [("usr/lib/libk.so", sizes.after)]


def test_an_image_of_the_engine_loads_beside_its_original(layers, slim, scratch, engine):
    plain = [layers[0], layers[3]]
    image_archive(scratch / "in.tar", plain, "rocsmith-test/slim:1", Cmd=["x"])
    (old,) = engine.images.load((scratch / "in.tar").read_bytes())
    try:
        slim("docker:rocsmith-test/slim:1")
        (new,) = engine.images.load((scratch / "out").read_bytes())
        engine.images.remove(new.id)
    finally:
        engine.images.remove(old.id)
    assert new.tags == ["rocsmith-test/slim:1-slim"]
    assert json.dumps(new.attrs["Config"]) == json.dumps(old.attrs["Config"])
    assert new.attrs["RootFS"]["Layers"][0] == old.attrs["RootFS"]["Layers"][0]
    assert new.attrs["Size"] < old.attrs["Size"]
