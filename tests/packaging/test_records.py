"""Checksums, the bill of materials, provenance and `verify`."""

import json
import shutil
import subprocess

import pytest

from rocsmith.hashing import sha256
from tests.packaging.bills import check_bill
from tests.support import OWN_LIST, REPORTS, TOP, add_recipe, rocsmith, set_release


def test_the_records_cover_every_artifact_and_name_nothing_of_this_machine(demo, services):
    subprocess.run(
        ["sha256sum", "--quiet", "--strict", "-c", "SHA256SUMS"], cwd=demo.out, check=True
    )
    files = {path.name: sha256(path) for path in demo.out.iterdir() if path.is_file()}
    summed = {line.split()[1] for line in (demo.out / "SHA256SUMS").read_text().splitlines()}
    assert files.keys() - summed == {"SHA256SUMS", "manifest.json", OWN_LIST, *REPORTS}

    statement = json.loads(next(demo.out.glob("*.intoto.json")).read_bytes())
    subjects = {subject["name"]: subject["digest"]["sha256"] for subject in statement["subject"]}
    assert subjects == {name: files[name] for name in summed if ".intoto." not in name}
    used = statement["predicate"]["buildDefinition"]["resolvedDependencies"]
    assert "recipes/demo/cos.patch" in {dependency.get("name") for dependency in used}
    for path in (*demo.out.glob("rocsmith*.json"), demo.out / "manifest.json"):
        assert not any(
            str(top) in path.read_text() for top in (TOP, services.cache.home, demo.out.parent)
        )
        assert "timestamp" not in path.read_text()
    check_bill(services, demo.out)


def test_a_bill_that_lacks_a_file_or_has_a_dangling_reference_is_caught(demo, services, tmp_path):
    out = shutil.copytree(demo.out, tmp_path / "out")
    (bill,) = out.glob("*.cdx.json")
    sound = bill.read_text()
    for old, new in (
        ("libdemo.so.1", "libother"),
        ('"ref": "recipe:demo', '"ref": "gone'),
        ('"library"', '"thing"'),
    ):
        bill.write_text(sound.replace(old, new))
        with pytest.raises(AssertionError):
            check_bill(services, out)


def test_verify_names_what_is_changed_or_missing(demo, tmp_path):
    out = shutil.copytree(demo.out, tmp_path / "out")
    assert rocsmith("verify", out).status == 0
    changed, missing = sorted(out.glob("*.deb"))[:2]
    changed.write_bytes(changed.read_bytes() + b"\n")
    missing.unlink()
    ran = rocsmith("verify", out, "--rebuild", "--json")
    found = [entry["artifact"] for entry in ran.json["differences"]]
    assert ran.status == 1
    assert found == [changed.name, missing.name]
    assert ran.json["rebuilt"] is False

    (out / "manifest.json").write_text('{"format": 2}')
    assert "Upgrade" in rocsmith("verify", out).stderr
    (out / "manifest.json").unlink()
    assert "has no manifest.json" in rocsmith("verify", out).stderr
    assert rocsmith("verify", tmp_path).status == 2


@pytest.mark.matrix
def test_a_rebuild_gives_the_same_bytes_in_every_format(demo, tmp_path):
    ran = rocsmith("verify", demo.out, "--rebuild", "--offline", cwd=tmp_path)
    assert ran.status == 0, ran.stdout
    assert "match a rebuild" in ran.stdout, ran.stdout


@pytest.mark.matrix
def test_a_planted_date_fails_the_rebuild_which_names_the_file(own_project):
    def compile_(name, text):
        return f"echo 'char *text = {text};' | gcc -shared -xc - -o $DESTDIR/usr/lib/lib{name}.so"

    for name, text, dated in (
        ("sound", '"x"', False),
        ("planted", "__DATE__", False),
        ("meant", "__DATE__", True),
    ):
        script = f"mkdir -p $DESTDIR/usr/lib; {compile_(name, text)}"
        build = {"root": "tools", "script": script, "dated": dated}
        add_recipe(own_project, name, build=build, files={"common": ["usr"]})
    set_release(
        own_project, "rocm-7.2", recipes=["sound", "planted", "meant"], workloads=[], images=[]
    )
    assert rocsmith("release", "--format", "deb,oci", cwd=own_project).status == 0
    ran = rocsmith("verify", own_project / "dist", "--rebuild", "--json")
    named = {
        entry["artifact"]: entry["files"] for entry in ran.json["differences"] if entry["files"]
    }
    assert ran.status == 1
    assert len(named) == 2
    in_package, in_image = named.values()
    assert in_package == ["/opt/rocsmith/rocm-7.2/lib/libplanted.so"]
    # dpkg's records in the image hold the file's hash, and the package's content digest.
    records = ["/var/lib/dpkg/info/rocsmith-rocm-7.2.md5sums", "/var/lib/dpkg/status"]
    assert in_image == [*in_package, *records]
