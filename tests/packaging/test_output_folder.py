"""What `--out` has after each kind of ending, and what it never touches."""

import json
import shutil
import signal

import pytest

from rocsmith.formats.tree import content_digest
from rocsmith.report.folder import OutputFolder
from rocsmith.results.result import Result
from rocsmith.results.sections import Built
from tests.demo import write_demo
from tests.faults.processes import started, until
from tests.support import OWN_LIST, REPORTS, check_report, edit, rocsmith

pytestmark = pytest.mark.downloads


@pytest.fixture
def folder(tmp_path):
    return write_demo(tmp_path / "project")


def release(folder, *words):
    return rocsmith("release", "--format=deb", *words, cwd=folder)


def status(out):
    report = json.loads((out / "report.json").read_text())
    check_report(report)
    assert (out / "summary.md").read_text().splitlines()[0].endswith(report["status"])
    assert ("<error" in (out / "junit.xml").read_text()) == ("error" in report)
    return report["status"]


@pytest.mark.parametrize("name", [*sorted(REPORTS), "manifest.json", "SHA256SUMS"])
def test_a_file_of_the_users_is_never_replaced(folder, name):
    (folder / name).write_text('{"name": "mine", "artifacts": [{"path": "recipes"}]}')
    before, ran = content_digest(folder), release(folder, "--out", ".")
    assert ran.status == 2
    assert name in ran.stderr
    assert content_digest(folder) == before


def test_an_old_pass_does_not_outlive_an_error_or_a_signal(installed, tmp_path):
    words = ("run", installed.tree.top, "--no-launch", "--out", tmp_path / "o", "--gfx")
    assert rocsmith(*words, "gfx1102", "--", "true").status == 0
    assert status(tmp_path / "o") == "pass"
    passed = shutil.copytree(tmp_path / "o", tmp_path / "passed")
    assert rocsmith(*words, "gfx9999", "--", "true").status == 2
    assert status(tmp_path / "o") == "error"
    shutil.copytree(passed, tmp_path / "o", dirs_exist_ok=True)
    with started("-m", "rocsmith", *words, "gfx1102", "--", "sleep", "600") as child:
        until(lambda: list(tmp_path.glob("o/.rocsmith-staging/*/program-output")))
        child.send_signal(signal.SIGTERM)
        assert child.wait() == 130
    assert status(tmp_path / "o") == "error"


@pytest.mark.parametrize("wrong", [[], ["--out=small", "--no-proof", "--workload=gemm"]])
def test_an_old_pass_does_not_outlive_a_mistyped_slim(installed, tmp_path, wrong):
    top, out = installed.tree.top, tmp_path / "o"
    assert rocsmith("audit", top, "--gfx=gfx1102", "--out", out).status == 0
    assert status(out) == "pass"
    ran = rocsmith("slim", top, "--gfx=gfx1102", "--reports", out, *wrong)
    assert ran.status == 2
    assert status(out) == "error"


def test_a_new_revision_replaces_the_old_one_and_verify_names_strays(folder, installed):
    dist = folder / "dist"
    assert release(folder).status == 0
    old = next(dist.glob("*-1_amd64.deb")).read_bytes()
    assert rocsmith("audit", installed.tree.top, "--out", dist).status == 0
    assert release(write_demo(folder, revision=2)).status == 0
    assert {file.name[-12:] for file in dist.glob("*.deb")} == {"-2_amd64.deb"}
    assert rocsmith("verify", dist).status == 0
    (dist / "stray.deb").write_bytes(old)
    edit(dist / "SHA256SUMS", "  rocsmith", "0  rocsmith")
    ran = rocsmith("verify", dist)
    assert ran.status == 1
    assert "stray.deb is not in" in ran.stdout
    assert "SHA256SUMS" in ran.stdout


def test_a_failed_release_sets_the_good_one_aside(folder):
    dist, recipe = folder / "dist", folder / "recipes/user/recipe.yaml"
    assert release(folder).status == 0
    good, text = {file.name for file in dist.iterdir()}, recipe.read_text()
    edit(recipe, "mkdir -p", "false; mkdir -p")
    for _ in range(2):
        assert release(folder).status == 1
        assert status(dist) == "fail"
        assert {file.name for file in dist.iterdir()} == {"previous", OWN_LIST, *REPORTS}
        assert rocsmith("verify", dist).status == 2
        assert rocsmith("verify", dist / "previous").status == 0
    assert status(dist / "previous") == "pass"
    recipe.write_text(text)
    assert release(folder).status == 0
    assert {file.name for file in dist.iterdir()} == good


def test_a_second_release_to_one_folder_is_refused(folder):
    with OutputFolder.open(folder / "dist", "the first", is_release=True):
        ran = release(folder)
        assert "the first" in (folder / "dist/summary.md").read_text()
    assert ran.status == 2
    assert "Another command is writing" in ran.stderr


def test_a_users_file_with_an_artifacts_name_stops_the_release_before_it_delivers(folder):
    (dist := folder / "dist").mkdir()
    (mine := dist / "rocsmith-rocm-7.2.cdx.json").write_text("mine")
    ran = release(folder)
    assert ran.status == 2
    assert mine.name in ran.stderr
    assert mine.read_text() == "mine"
    assert not list(dist.glob("*.deb"))


def test_precompile_keeps_a_users_database(installed, tmp_path):
    (mine := tmp_path / "gfx1102.kdb").write_text("mine")
    words = ("--gfx=gfx1102", "--workload=pooling-max", "--out", tmp_path)
    assert rocsmith("precompile", installed.tree.top, *words).status == 2
    assert mine.read_text() == "mine"


def test_a_run_reads_an_earlier_runs_output_and_keeps_a_users_file(installed, tmp_path):
    def run(script):
        words = ("--gfx=gfx1102", "--no-launch", "--out=o", "--", "sh", "-ec", script)
        return rocsmith("run", installed.tree.top, *words, cwd=tmp_path)

    kept = tmp_path / "o/program-output/gfx1102"
    assert run("cd $ROCSMITH_OUT; echo 1 >model; echo 2 >stale").status == 0
    assert run("cp o/program-output/gfx1102/model $ROCSMITH_OUT/copy").status == 0
    assert {file.name for file in kept.iterdir()} == {"model", "copy"}
    (kept / "results.csv").write_text("mine")
    assert run("true").status == 2
    assert (kept / "results.csv").read_text() == "mine"


def test_a_full_disk_takes_the_old_pass_away(tmp_path):
    script = """
        mount -t tmpfs -osize=256k none "$0"; cp -a "$0.passed/." "$0"
        cat /dev/zero >"$0/filler" 2>/dev/null
        unshare --map-user=1000 --map-group=1000 "$@"
        cp -a "$0" "$0.after"
    """
    (out := tmp_path / "o").mkdir()
    with OutputFolder.open(tmp_path / "o.passed", "earlier") as earlier:
        assert earlier.write(Result("earlier", built=Built())).status == "pass"
    before = ("unshare", "--map-root-user", "--mount", "sh", "-c", script, out)
    rocsmith("audit", "nonexistent", "--out", out, before=before)
    assert (tmp_path / "o.after/filler").exists()
    assert not [file for file in tmp_path.glob("o.after/*") if b"earlier" in file.read_bytes()]


@pytest.fixture(scope="module")
def signed(demo, key, tmp_path_factory):
    repo = tmp_path_factory.mktemp("signed")
    assert rocsmith("publish", demo.out, "--repo", repo, "--sign", key.file).status == 0
    return repo


def test_publish_removes_fragments(demo, key, signed, tmp_path):
    repo = shutil.copytree(signed, tmp_path / "repo")
    (left := repo / "dnf/packages/.partial-rocsmith-x").mkdir()
    (left / "half.rpm").write_bytes(next(demo.out.glob("*.rpm")).read_bytes()[:-100])
    assert rocsmith("publish", demo.out, "--repo", repo, "--sign", key.file).status == 0
    assert not left.exists()


def test_a_signed_repository_takes_nothing_unsigned(demo, signed):
    before = content_digest(signed)
    ran = rocsmith("publish", demo.release("later", revision=7), "--repo", signed)
    assert ran.status == 2
    assert "--sign" in ran.stderr
    assert content_digest(signed) == before


@pytest.mark.parametrize("name", ["key.asc", "published.json", "dnf/repodata/repomd.xml"])
def test_publish_never_replaces_a_users_file(demo, key, tmp_path, name):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text('{"mine": 1}')
    before = content_digest(tmp_path)
    assert rocsmith("publish", demo.out, "--repo", tmp_path, "--sign", key.file).status == 2
    assert content_digest(tmp_path) == before
