"""Exports, and cleaning up."""

import fcntl
import hashlib
import io
import json
from dataclasses import replace

import pytest

from rocsmith.errors import UsageError
from rocsmith.lock import export, model
from tests.support import TOP, edit, rocsmith, tar

CONTENTS = [b"one" * 1000, b"two" * 1000]


@pytest.fixture
def exported(services, tmp_path):
    store = replace(services.store, folder=tmp_path / "first")
    export.write(
        [store.add(io.BytesIO(content)) for content in CONTENTS], "demo", tmp_path / "a.tar"
    )
    return tmp_path / "a.tar"


def load(archive):
    home = archive.with_name("home")
    ran = rocsmith("fetch", "--import", archive, "--offline", env={"ROCSMITH_HOME": home})
    return ran, sorted(path.read_bytes() for path in home.glob("store/*"))


def test_an_export_fills_an_empty_store(exported):
    ran, stored = load(exported)
    assert ran.status == 0
    assert stored == CONTENTS
    assert "2 files of demo" in ran.stdout


def test_a_damaged_export_is_refused_and_its_sound_files_are_kept(exported):
    exported.write_bytes(exported.read_bytes().replace(b"oneone", b"oneon!", 1))
    ran, stored = load(exported)
    assert ran.status == 2
    assert stored == CONTENTS[1:]
    assert "1 damaged or missing" in ran.stderr


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "Cannot unpack"),
        (tar([("other", b"x")]), "is not from"),
        (tar([("rocsmith-export.json", b'{"format": 2}')]), "has format 2"),
        (
            tar(
                [
                    (
                        "rocsmith-export.json",
                        json.dumps({"format": 1, "stack": "s", "files": ["a" * 64]}).encode(),
                    )
                ]
            ),
            "missing",
        ),
    ],
)
def test_what_is_no_export_is_named(services, tmp_path, content, message):
    (tmp_path / "a.tar").write_bytes(content)
    with pytest.raises(UsageError, match=message):
        export.load(replace(services.store, folder=tmp_path / "store"), tmp_path / "a.tar")


def test_clean_keeps_downloads_and_with_store_those_that_a_lock_needs(own_project, tmp_path):
    home, mine = tmp_path / "home", hashlib.sha256(b"mine").hexdigest()
    needed = min(model.read(TOP / "lockfiles/rocm-6.4.lock").hashes())
    lock = own_project / "lockfiles/miopen-source.lock"
    edit(lock, model.read(lock).upstreams["frugally-deep/frugally-deep"].sha256, mine)
    kept = {f"store/{needed}", f"store/{mine}", "store/notes", "cache/not-ours/a", "tmp/not-ours"}
    for name in (
        *kept,
        f"store/{'0' * 64}",
        "cache/roots/a/b",
        "cache/conan/c",
        "tmp/rocsmith-x/d",
    ):
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text("x")
    (home / "cache/roots/a").chmod(0o500)

    def clean(*flags):
        ran = rocsmith("clean", *flags, cwd=own_project, env={"ROCSMITH_HOME": home})
        files = {str(path.relative_to(home)) for path in home.rglob("[!.]*") if path.is_file()}
        return ran.status, files - kept, kept - files

    with (home / ".in-use").open("w") as guard:
        fcntl.flock(guard, fcntl.LOCK_SH)
        assert clean()[0] == 3
    assert clean() == (0, {f"store/{'0' * 64}"}, set())
    (own_project / "lockfiles/broken.lock").write_text("stack: [")
    assert clean("--store") == (2, {f"store/{'0' * 64}"}, set())
    (own_project / "lockfiles/broken.lock").unlink()
    assert clean("--store") == (0, set(), set())
