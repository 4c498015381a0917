"""`slim` on folders of real binaries, and on the data files beside them."""

import os
import struct
import subprocess
import sys
import zlib

import msgpack
import pytest

from rocsmith import Rocsmith, UsageError
from rocsmith.formats import code_objects, offload
from rocsmith.formats.tree import below, content_digest
from rocsmith.slim import command as slimming
from rocsmith.slim import fat_binaries
from rocsmith.slim.machine_code import digests
from tests.faults.processes import started, until
from tests.small import database
from tests.support import check_report, errors, rocsmith

EVERY_PROGRAM = ("sh", "-ec", "for program in app/bin/*; do $program; done")


def codes(path):
    return [sorted(map(str, bundle)) for bundle in code_objects.in_library(path)]


def fat(folder):
    return [path for path in sorted(folder.glob("*/*")) if codes(path)]


def test_every_way_of_linking_shrinks_and_launches_the_same_code(app, slim, scratch):
    before = content_digest(app)
    result = slim(app, *EVERY_PROGRAM)
    assert result.status == "pass"
    assert result.slimmed.kept == ()
    launches = {case.workload: case.launches for case in result.cases if case.is_program}
    assert launches == {"sh": 14, "sh-behind-gfx1030": 14}
    assert content_digest(app) == before
    assert len(fat(scratch / "out")) == 7
    for path in fat(scratch / "out"):
        assert codes(path) == [["gfx1102"]] * 2
        assert path.stat().st_size < 0.6 * (app / path.relative_to(scratch / "out")).stat().st_size
    sizes = [sum(path.stat().st_size for path in top.glob("*/*")) for top in (app, scratch / "out")]
    assert [result.slimmed.before, result.slimmed.after] == sizes


def test_strip_gdb_and_patchelf_take_the_result(app, slim, scratch, services, checkers, installed):
    tools = services.sandboxes.tools(checkers.packages_of("debuggers"))
    tools = tools.bind(scratch, "/job", writable=True)
    # As auditwheel leaves a library: with its tables moved to the end of the file.
    script = 'patchelf --set-rpath "$(patchelf --print-rpath $0):/$(seq -s/ 99)" $0'
    tools.run(["sh", "-ec", script, "/job/app/lib/libbfd.so"]).check("patchelf")
    assert slim(app).slimmed.kept == ()
    script = """
        facts() {
            readelf -n $1 | grep 'Build ID'
            nm $1 | grep -i ' [td] '
            gdb -batch -ex 'info address first' -ex 'disassemble second' $1
        }
        for new in out/bin/* out/lib/*; do
            case $new in *shared*) continue; esac
            [ "$(facts $new 2>&1)" = "$(facts app/${new#out/} 2>&1)" ]
            readelf -aW $new >/dev/null
            size=$(stat -c%s $new)
            strip $new
            [ $(stat -c%s $new) -lt $size ]
            readelf -aW $new >/dev/null
        done
        patchelf --add-needed libm.so.6 out/lib/liblld.so"""
    assert tools.run(["sh", "-ec", script], cwd="/job").check("Stripping") == ""
    command = ("sh", "-ec", "for program in out/bin/*; do $program; done")
    ran = Rocsmith().run(installed.tree.top, command, gfx="gfx1102", cwd=scratch)
    assert ran.status == "pass"
    assert ran.cases[0].launches == 14


def test_several_targets_and_slimming_twice(app, slim, scratch, project):
    slim(app, gfx="gfx90a,gfx1031", out=scratch / "two")
    both = ["gfx10-3-generic", "gfx90a:xnack+", "gfx90a:xnack-"]
    assert codes(scratch / "two/bin/pie") == [both] * 2
    slim(app, gfx="gfx1031,gfx90a:xnack-", out=scratch / "again")
    same = slim(scratch / "two", gfx="gfx90a,gfx1031", out=scratch / "same").slimmed
    assert same.before == same.after
    assert len({content_digest(scratch / name) for name in ("two", "again", "same")}) == 1

    fewer = slim(scratch / "two", gfx="gfx90a").slimmed
    assert fewer.after < fewer.before
    targets, processors = [project.targets.named("gfx90a")], project.targets.by_elf_machine
    for path in fat(app):
        kept = digests(scratch / "out" / path.relative_to(app), targets, processors)
        assert len(kept) == 4
        assert kept == digests(path, targets, processors)


def test_a_target_that_is_lacking_is_refused_with_the_libraries(app, scratch):
    ran = rocsmith("slim", app, "--gfx", "gfx1102,gfx942", "--out", scratch / "out")
    assert ran.status == 2
    assert not (scratch / "out").exists()
    assert "no code for gfx942 in" in ran.stderr
    assert all(name in ran.stderr for name in ("libbfd.so", "liblld.so", "gfx90a"))


def index(processor, *parts):
    rows = [{"type": "Placeholder", "value": part} for part in parts]
    return msgpack.packb({"predicate": {"type": "Processor", "value": processor}, "rows": rows})


def kpack(*targets):
    table = msgpack.packb({"toc": {"lib#0": dict.fromkeys(targets, 0)}})
    return struct.pack("<4sIQ", b"KPAK", 1, 16) + table


def test_data_files_go_by_their_content_and_their_indexes(app, built, slim, scratch):
    own, other = ((built / f"loose/{n}.hsaco").read_bytes() for n in ("gfx1102", "gfx90a"))
    sqlite, part = database("perf_db"), msgpack.packb({})
    stay = {
        "t/TensileLibrary_lazy_gfx1102.dat": index("gfx1102", "A_gfx1102", "Lent_gfx90a"),
        **dict.fromkeys(("t/A_gfx1102.dat", "t/Lent_gfx90a.dat", "t/A_fallback.dat"), part),
        "t/Lent_gfx90a.co": other,
        "t/TensileLibrary_lazy_gfx908.dat": index("gfx1102"),
        "k/misnamed_gfx90a.co": own,
        "k/borrowed_gfx1102.co": other,
        "k/lender.co": other,
        "db/gfx1102.kdb": sqlite,
        "db/gfx908.tn.model": b"{}",
        "own.kpack": kpack("gfx1102"),
    }
    go = {
        "t/TensileLibrary_lazy_gfx90a.dat.zlib": zlib.compress(
            index("gfx90a", "A_gfx90a", "A_fallback", "Lent_gfx90a")
        ),
        "t/A_gfx90a.dat": part,
        "t/A_gfx90a.co": other,
        "k/nameless": other,
        "k/generic.co": (built / "loose/gfx10-3-generic.hsaco").read_bytes(),
        "gfx90a/deep/k.co": other,
        "other.kpack": kpack("gfx90a", "gfx942:xnack-"),
        "db/gfx90878.db": sqlite,
        "db/gfx1030_36.HIP.fdb.txt": b"1-2=x",
        "db/gfx942.tn.model": b"{",
    }
    listed = {
        "t/Orphan_gfx90a.dat": part,
        "db/gfx906.kdb": b"notes",
        "gfx942.py": b"",
        "mixed.kpack": kpack("gfx1102", "gfx90a"),
        "libparts.a": (built / "libparts.a").read_bytes(),
        "k/future.co": other[:48] + b"\xf0" + other[49:],
    }
    bundle = {"k/all.co": (built / "loose/all.co").read_bytes()}
    data = app / "share"
    for name, content in (stay | go | listed | bundle).items():
        (data / name).parent.mkdir(parents=True, exist_ok=True)
        (data / name).write_bytes(content)
    (data / "k/gfx1102.link").symlink_to("lender.co")
    (data / "k/link").symlink_to("nameless")
    (data / "folder-link").symlink_to(data / "gfx90a")

    kept, out = slim(app).slimmed.kept, scratch / "out/share"
    assert set(below(out, folders=False)) == {*stay, *listed, *bundle, "k/gfx1102.link"}
    assert all((out / name).read_bytes() == content for name, content in (stay | listed).items())
    assert {
        f"{group.folder}/{n}".removeprefix("share/") for group in kept for n in group.names
    } == {*listed}
    assert list(map(str, code_objects.in_file(out / "k/all.co", {}))) == ["gfx1102"]
    assert not (out / "gfx90a").exists()


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_zlib_bundle_keeps_its_version_and_its_spirv(app, built, slim, scratch, version):
    code = (built / "loose/gfx1102.hsaco").read_bytes()
    names = [f"hip-amdgcn-amd-amdhsa--{n}" for n in ("gfx90a", "gfx1102", "amdgcnspirv")]
    bodies = [os.urandom(len(code)), code, code[::-1]]
    entries = [
        offload.BundleEntry(512 + n * len(code), len(code), name) for n, name in enumerate(names)
    ]
    plain = offload.table_of(tuple(entries)).ljust(512, b"\0") + b"".join(bodies)
    way, packed = offload.Compression(version, offload.ZLIB), zlib.compress(plain)
    (app / "k.co").write_bytes(way.header(len(packed), len(plain), bytes(8)) + packed)
    slim(app)
    with (scratch / "out/k.co").open("rb") as file:
        bundle = offload.OffloadBundle.at(file, 0, file.seek(0, 2))
        found = {
            entry.name: b"".join(data) for entry, data in bundle.contents(list(bundle.entries))
        }
    assert bundle.compression == way
    assert found == dict(zip(names[1:], bodies[1:], strict=True))


def test_modes_times_links_and_attributes_stay(app, slim, scratch):
    os.link(app / "bin/pie", app / "bin/twin")
    os.mkfifo(app / "pipe")
    os.setxattr(app / "bin/pie", "user.note", b"\xff")
    if os.getuid() == 0:
        os.chown(app / "bin/pie", 12, 34)
    (app / "bin/pie").chmod(0o4751)
    app.chmod(0o555)
    slim(app)

    def facts(top):
        rows = ((top / path).lstat() for path in ("", *below(top)))
        return [
            (row.st_mode, row.st_uid, row.st_gid, row.st_mtime_ns, row.st_nlink) for row in rows
        ]

    assert facts(scratch / "out") == facts(app)
    assert os.getxattr(scratch / "out/bin/twin", "user.note") == b"\xff"


def dropping(monkeypatch, name):
    sound = slimming.cuts_in

    def faulty(*arguments):
        cuts = sound(*arguments)
        wrong = {path for path in cuts.entries if name in path}
        assert wrong
        return slimming.replace(cuts, removed=cuts.removed | wrong)

    monkeypatch.setattr(slimming, "cuts_in", faulty)


@pytest.mark.parametrize(
    "name",
    [
        "TensileLibrary_lazy_gfx1102",
        pytest.param("Kernels.so-000-gfx1102", marks=pytest.mark.matrix),
        pytest.param("gfx1102.kdb", marks=pytest.mark.matrix),
    ],
)
def test_the_proof_catches_a_needed_file_that_is_dropped(installed, scratch, monkeypatch, name):
    dropping(monkeypatch, name)
    result = Rocsmith().slim(
        installed.tree.top, gfx="gfx1102", out=scratch / "out", workloads=["lstm"]
    )
    assert result.status == "fail"
    assert errors(result.findings) == {"slim-changed-behaviour"}
    assert result.slimmed.out is None
    assert not (scratch / "out").exists()


def test_the_proof_catches_other_kernels_by_a_relative_path(app, slim, scratch, monkeypatch):
    (app / "switch").touch()
    dropping(monkeypatch, "switch")
    result = slim(app, "sh", "-c", "app/bin/pie; test -e app/switch")
    assert "slim-changed-behaviour" in errors(result.findings)
    assert not (scratch / "out").exists()


def test_the_proof_catches_bundles_that_change_places(app, slim, monkeypatch):
    sound = fat_binaries.FatBinary.write
    monkeypatch.setattr(
        fat_binaries.FatBinary, "write", lambda self, out, pieces: sound(self, out, pieces[::-1])
    )
    (found,) = (seen for seen in slim(app, "true").findings if seen.severity == "error")
    assert "The code for the chosen targets differs" in found.message


def test_a_command_that_fails_in_the_original_proves_nothing(app, slim, scratch):
    result = slim(app, "false")
    assert result.status == "fail"
    assert not (scratch / "out").exists()
    assert "slim-unproven" in errors(result.findings)


def test_a_dry_run_prints_the_sizes_and_writes_nothing(app, scratch):
    words = ("slim", app, "--gfx", "RX 7600", "--out", scratch / "out", "--dry-run")
    report = rocsmith(*words, "--json").json
    check_report(report)
    assert 0 < report["sizes"]["after"] < report["sizes"]["before"]
    assert "liblld" in rocsmith(*words).stdout
    assert not (scratch / "out").exists()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"gfx": "all"}, "needs the targets"),
        ({"out": None}, "a place for its result"),
        ({"out": "app/lib/small"}, "would change"),
        ({"out": "precious"}, "exists already"),
        ({"out": "precious/file/below"}, "Cannot write"),
        ({"out": "docker:small"}, "is a file"),
    ],
)
def test_bad_usage_loses_nothing(app, slim, scratch, monkeypatch, options, cause):
    monkeypatch.chdir(scratch)
    (scratch / "precious").mkdir()
    (scratch / "precious/file").touch()
    before = content_digest(scratch)
    with pytest.raises(UsageError, match=cause):
        slim(app, **options)
    assert content_digest(scratch) == before


def test_a_killed_run_leaves_no_output(app, installed, scratch):
    words = ("slim", app, "--base", installed.tree.top, "--gfx=gfx1102", "--out", scratch / "o/out")
    words += ("--reports", scratch / "reports", "--verbose", "--", "sleep", "600")
    with started("-m", "rocsmith", *words, log=scratch / "log", cwd=scratch):
        until(lambda: "Compare the audits" in (scratch / "log").read_text())
    assert not (scratch / "o").exists()


def test_a_full_disk_leaves_no_output(app, scratch):
    script = 'mount -t tmpfs -osize=64k none "$0"; "$@" --out "$0/out"; echo $? $(ls -A "$0")'
    (small := scratch / "small").mkdir()
    words = (sys.executable, "-m", "rocsmith", "slim", app, "--gfx=gfx1102", "--no-proof")
    done = subprocess.run(
        ["unshare", "-rm", "sh", "-c", script, small, *words],
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout == "3\n"
    assert "No space left" in done.stderr
