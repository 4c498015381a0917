"""`slim` on what a real root has beside its libraries."""

import os
import stat
import subprocess
import tarfile

import pytest

from rocsmith import Rocsmith, UsageError
from rocsmith.api.arguments import subject_request
from rocsmith.formats import code_objects
from rocsmith.formats.tree import below
from rocsmith.slim.command import slim_subject
from tests.slim.layers import image_archive, layer
from tests.small import bundle, database, library, plant
from tests.stacks import examiner
from tests.support import rocsmith

OVERRIDE = "HSA_OVERRIDE_GFX_VERSION"
IMAGES = "usr/lib/aotriton.images"
# Without these capabilities, root may do only what any user may.
ORDINARY = ("setpriv", "--bounding-set=-all", "--inh-caps=-all")
as_root = pytest.mark.skipif(os.getuid() != 0, reason="Only root can make the subject.")


@pytest.fixture
def root(services, tmp_path):
    files = {"lib64/ld-linux-x86-64.so.2": b"", "usr/k.co": bundle("gfx90a", "gfx1100", "gfx1102")}
    (top := plant(tmp_path / "root", files)).joinpath("dev").mkdir()
    return top


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def slim(services, project):
    def slim(subject, out, gfx="gfx1102"):
        request = subject_request(project, subject, None, gfx, None)
        return slim_subject(examiner(services, project), request, out, trials=None)

    return slim


def targets(file):
    return {code.name for code in code_objects.in_file(file, {})}


def said(result, code):
    return [found.message for found in result.findings if found.code == code]


def test_links_are_copied_and_never_followed(root, out, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    links = {"stderr": "/proc/self/fd/2", "pipe": f"{tmp_path}/pipe", "loop": "loop", "up": ".././"}
    for name, text in links.items():
        (root / "dev" / name).symlink_to(text)
    assert rocsmith("slim", root, "--gfx=gfx1102", "--out", out).status == 0
    assert {name: os.readlink(out / "dev" / name) for name in links} == links  # noqa: PTH115


@as_root
def test_an_ordinary_user_gets_a_safe_copy_and_is_told_what_it_lacks(root, out):
    plant(root, {"usr/bin/su": b"", "usr/bin/own": b"", "etc/shadow": b"", "root/.profile": b""})
    os.mknod(root / "dev/null", stat.S_IFCHR | 0o666, os.makedev(1, 3))
    for path, mode in {"usr/bin/su": 0o6755, "etc/shadow": 0o640, "root": 0o700}.items():
        os.chown(root / path, 12, 34)
        (root / path).chmod(mode)
    (root / "usr/bin/own").chmod(0o4755)
    ran = rocsmith("slim", root, "--gfx=gfx1102", "--out", out, "--json", before=ORDINARY)
    assert ran.status == 0
    assert stat.S_IMODE((out / "usr/bin/su").stat().st_mode) == 0o755
    assert stat.S_IMODE((out / "usr/bin/own").stat().st_mode) == 0o4755
    assert set(below(out)) == set(below(root)) - {"dev/null", "etc/shadow", "root/.profile"}
    warnings = " ".join(found["message"] for found in ran.json["findings"])
    assert "Device files are left out: dev/null." in warnings
    assert "bit is dropped: usr/bin/su." in warnings
    assert "only root may read is left out: etc/shadow, root." in warnings


@as_root
def test_any_other_file_that_cannot_be_read_is_refused(root, out):
    os.chown(plant(root, {"srv/model.bin": b"1"}) / "srv/model.bin", 12, 34)
    (root / "srv/model.bin").chmod(0o600)
    ran = rocsmith("slim", root, "--gfx=gfx1102", "--out", out, before=ORDINARY)
    assert ran.status == 2
    assert "model.bin: permission denied" in ran.stderr


@as_root
def test_root_keeps_devices_and_setuid_files(slim, root, out):
    os.mknod(root / "dev/null", stat.S_IFCHR | 0o666, os.makedev(1, 3))
    os.chown(plant(root, {"su": b""}) / "su", 12, 34)
    (root / "su").chmod(0o6755)
    assert said(slim(root, out), "slim-copy-differs") == []
    assert (out / "dev/null").stat().st_rdev == os.makedev(1, 3)
    assert stat.S_IMODE((out / "su").stat().st_mode) == 0o6755


@pytest.fixture
def holes(root):
    with (root / "lastlog").open("wb") as file:
        for start in (1 << 20, 5 << 20):
            file.seek(start)
            file.write(b"entry")
        file.truncate(16 << 20)
    return (root / "lastlog").read_bytes()


def test_a_sparse_file_stays_sparse(slim, root, out, holes):
    slim(root, out)
    assert (out / "lastlog").read_bytes() == holes
    assert (out / "lastlog").stat().st_blocks * 512 < 1 << 20


@pytest.mark.parametrize("form", ["gnu", "posix"])
def test_a_sparse_file_stays_sparse_in_a_tar(slim, root, out, holes, tmp_path, form):
    subprocess.run(["tar", "-SH", form, "-cf", tmp_path / "in.tar", "-C", root, "."], check=True)
    slim(tmp_path / "in.tar", out)
    assert out.stat().st_size < 1 << 20
    assert subprocess.check_output(["tar", "-xOf", out, "./lastlog"]) == holes
    with tarfile.open(out) as tar:
        assert tar.extractfile("./lastlog").read() == holes


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("etc/profile.d/rocm.sh", f"export {OVERRIDE}=11.0.0"),
        ("etc/profile.d/rocm.csh", f"setenv {OVERRIDE} 11.0.0"),
        ("home/user/.bashrc", f'[ -e /dev/kfd ] && export {OVERRIDE}="${{{OVERRIDE}:-11.0.0}}"'),
        ("etc/systemd/system/app.service", f'Environment="{OVERRIDE}=11.0.0"'),
        ("entrypoint", f"#!/bin/sh\nversion=11.0.0\n{OVERRIDE}=$version exec app"),
        ("srv/app.py", f'os.environ["{OVERRIDE}"] = "11.0.0"'),
    ],
)
def test_the_code_that_an_override_selects_stays(slim, root, out, path, text):
    (note,) = said(slim(plant(root, {path: text.encode()}), out), "slim-override-kept")
    assert targets(out / "usr/k.co") == {"gfx1100", "gfx1102"}
    assert path in note


def test_an_override_in_an_images_entry_point_counts(slim, root, out, tmp_path):
    layers = [layer({"usr/k.co": (root / "usr/k.co").read_bytes()})]
    image_archive(tmp_path / "in.tar", layers, "a:1", Cmd=["env", f"{OVERRIDE}=11.0.0", "app"])
    slim(tmp_path / "in.tar", out)
    assert b"amdhsa--gfx1100" in out.read_bytes()


def test_an_override_that_is_only_mentioned_keeps_nothing(slim, root, out):
    line = f"export {OVERRIDE}=11.0.0".encode()
    slim(plant(root, {"etc/profile": b"# " + line, "srv/README.md": line}), out)
    assert targets(out / "usr/k.co") == {"gfx1102"}


def test_a_target_with_no_code_is_accepted_only_if_an_override_serves_it(slim, root, out):
    plant(root, {"etc/profile": f"export {OVERRIDE}=11.0.0".encode()})
    with pytest.raises(UsageError, match="no code for gfx942"):
        slim(root, out, "gfx942")
    slim(root, out, "gfx1103")
    assert targets(out / "usr/k.co") == {"gfx1100"}


def test_a_users_database_stays_and_every_file_that_goes_is_listed(slim, root, out):
    stay = {
        "data/gfx90a-benchmarks.db": database("runs"),
        "data/gfx90a.db": database("runs"),
        "data/gfx90a-copy.db": database("perf_db"),
        "data/gfx90a-notes.db.txt": b"",
        "usr/share/miopen/db/gfx1102.kdb": database("kern_db"),
    }
    go = {
        "data/gfx90a68.db": database("perf_db"),
        "usr/share/miopen/db/gfx1030_36.kdb": database("kern_db"),
        "usr/share/miopen/db/gfx90a_xnack68.HIP.fdb.txt": b"1-2=x",
    }
    result = slim(plant(root, stay | go), out)
    assert set(below(root)) - set(below(out)) == set(go)
    assert {note.split()[-1] for note in said(result, "slim-file-removed")} == set(go)


def test_a_dry_run_lists_the_files_that_would_go(slim, root):
    result = slim(plant(root, {"usr/k_gfx90a.co": bundle("gfx90a")}), out=None)
    assert [note.split()[-1] for note in said(result, "slim-file-removed")] == ["usr/k_gfx90a.co"]


@pytest.mark.parametrize(
    ("gfx", "staying"), [("gfx1102", {"gfx110x", "gfx11xx"}), ("gfx90a", {"gfx90a"})]
)
def test_aotritons_folders_for_other_targets_go(slim, root, out, gfx, staying):
    for arch in ("gfx90a", "gfx942", "gfx110x", "gfx115x", "gfx11xx", "gfx120x"):
        plant(root, {f"{IMAGES}/amd-{arch}/flash/attn_fwd/FONLY___{arch}.aks2": b"AKS2"})
        (root / f"{IMAGES}/amd-{arch}/empty").mkdir()
    slim(root, out, gfx)
    assert {path.name[4:] for path in (out / IMAGES).iterdir()} == staying
    assert len(list((out / IMAGES).rglob("*.aks2"))) == len(staying)


def test_a_folder_that_the_chosen_family_links_to_stays(slim, root, out):
    plant(root, {f"{IMAGES}/amd-gfx115x/flash/k.aks2": b"AKS2"})
    (root / IMAGES / "amd-gfx110x").symlink_to("amd-gfx115x")
    slim(root, out)
    assert (out / IMAGES / "amd-gfx110x/flash/k.aks2").exists()


def test_an_unknown_file_of_another_family_is_kept_and_listed(slim, root, out):
    result = slim(plant(root, {"usr/tuning_gfx120X.csv": b"", "usr/tuning_gfx110X.csv": b""}), out)
    assert [kept.names for kept in result.slimmed.kept] == [("tuning_gfx120X.csv",)]


def test_sibling_libraries_are_slimmed_and_proved(services, tmp_path, out):
    for gfx in ("gfx90a", "gfx1102"):
        library(tmp_path / f"app/lib/libk_{gfx}.so", gfx)
    assert Rocsmith().slim(tmp_path / "app", gfx="gfx1102", out=out).status == "pass"
    assert code_objects.in_library(out / "lib/libk_gfx90a.so") == [frozenset()]
