"""Commands that share an output folder with each other and with the user."""

import json
import os
import random
import signal
from contextlib import suppress

import pytest

from rocsmith.report.folder import OutputFolder
from tests.report.commands import ARTIFACTS, LOG, OUTPUT, QuickCommands
from tests.support import OWN_LIST, REPORTS

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")

COMMANDS = ("audit", "smoke", "run", "precompile", "merge")
REJECTED = (("--bogus",), ("--jobs", "0"), ("--env", "BAD"), ("--timeout", "0"), ("--baseline=no",))
PLANTED = (
    *sorted(REPORTS),
    *ARTIFACTS,
    *(LOG, "logs/gfx1102/mine.log", "logs", "gfx1102.kdb", "notes.txt"),
    *(f"{OUTPUT}/results.csv", f"{OUTPUT}/mine.csv", "previous", "previous/a.deb", "previous/mine"),
)


@pytest.fixture
def quick(tmp_path, project, monkeypatch):
    return QuickCommands(tmp_path, project, monkeypatch)


def report(folder):
    return json.loads((folder / "report.json").read_text())


def files(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def plant(folder, name):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(f"the user's {name}")


def is_intact(folder, name):
    return (folder / name).read_text() == f"the user's {name}"


@pytest.mark.parametrize(
    "seed", [*range(5), *(pytest.param(seed, marks=pytest.mark.matrix) for seed in range(5, 200))]
)
def test_no_sequence_of_commands_changes_a_users_file_or_keeps_an_earlier_pass(quick, seed):
    seeded, out, users = random.Random(seed), quick.out, set()
    for step in range(12):
        if seeded.random() < 0.35:
            with suppress(OSError):  # A folder has the name, or a file has its folder's.
                plant(out, planted := seeded.choice(PLANTED))
                users.add(planted)
        elif users and seeded.random() < 0.3:
            users.remove(taken := seeded.choice(sorted(users)))
            (out / taken).unlink()
        ending = seeded.choice(["pass"] * 3 + ["fail", "stop", "rejected"])
        options = seeded.choice(REJECTED) if ending == "rejected" else ()
        killed_at = seeded.randrange(50) if seeded.random() < 0.4 else None
        name = f"{ending}-{step}"
        status = quick(seeded.choice(COMMANDS), name, *options, killed_at=killed_at)

        assert status in {0, 1, 2, -signal.SIGKILL}
        assert [planted for planted in users if not is_intact(out, planted)] == []
        has_begun = status != -signal.SIGKILL or quick.began.exists()
        if has_begun and "report.json" in files(out) - users and report(out)["status"] == "pass":
            assert report(out)["subject"] == name
            assert status in {0, -signal.SIGKILL}

    # No kill has made rocsmith forget a file of its own.
    for planted in users:
        (out / planted).unlink()
    assert [quick(command, "last") for command in COMMANDS] == [0] * len(COMMANDS)
    made = {*ARTIFACTS, "last.deb", LOG, "gfx1102.kdb", f"{OUTPUT}/results.csv"}
    assert files(out) == {OWN_LIST, *REPORTS, *made}


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("precompile", "gfx1102.kdb"),
        ("merge", LOG),
        ("merge", "a.cdx.json"),
        ("run", f"{OUTPUT}/results.csv"),
        ("smoke", "logs"),
    ],
)
def test_a_users_file_stops_the_command_that_would_replace_it(quick, capfd, command, name):
    plant(quick.out, name)
    assert quick(command, "subject") == 2
    assert name in capfd.readouterr().err
    assert is_intact(quick.out, name)
    assert report(quick.out)["status"] == "error"


def test_a_file_that_the_user_has_edited_is_the_users(quick):
    quick("precompile", "first")
    plant(quick.out, "gfx1102.kdb")
    assert quick("precompile", "second") == 2
    assert is_intact(quick.out, "gfx1102.kdb")


def test_nothing_is_written_through_a_link(quick, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    quick.out.mkdir()
    (quick.out / "logs").symlink_to(tmp_path / "elsewhere")
    assert quick("smoke", "subject") == 2
    assert not files(tmp_path / "elsewhere")


@pytest.mark.parametrize("is_named", [True, False])
def test_a_log_that_is_an_input_is_read_and_kept(quick, is_named):
    out = quick.out if is_named else quick.cache.home / "last-smoke"
    # A case's log is the subject's name.
    first = "MIOpenDriver conv -n 1 -c 3 -H 8 -W 8 -k 4 -y 3 -x 3"
    quick("smoke", first, out=is_named)
    assert quick("smoke", "second", "--workload", out / LOG, out=is_named) == 0
    assert (out / LOG).read_text() == first
    assert (out / report(out)["cases"][0]["log"]).read_text() == "second"


@pytest.mark.parametrize("name", ["stop", "fail", "pass"])
def test_another_command_deletes_nothing_of_a_release(quick, name):
    quick("merge", "release")
    before = files(quick.out)
    quick("audit", name)
    assert before <= files(quick.out)
    assert report(quick.out / "previous")["subject"] == "release"


def test_a_second_command_leaves_a_folder_that_is_in_use_alone(quick):
    with OutputFolder.open(quick.out, "the first"):
        assert quick("audit", "second") == 2
        assert quick("audit", "third", "--bogus") == 2
        assert report(quick.out)["subject"] == "the first"


def test_two_runs_with_no_out_each_have_a_folder(quick):
    with OutputFolder.open(quick.cache.home / "last-run", "the first"):
        assert quick("run", "second", out=False) == 0
    assert report(quick.cache.home / "last-run")["subject"] == "the first"
    assert report(quick.cache.home / "last-run-2")["subject"] == "second"


@pytest.mark.parametrize("is_named", [True, False])
@pytest.mark.parametrize("wrong", [*REJECTED, ("--device=tpu",), ("--gfx",)], ids=" ".join)
def test_an_old_pass_does_not_outlive_a_rejected_option(quick, wrong, is_named):
    quick("smoke", "first", out=is_named)
    assert quick("smoke", "second", *wrong, out=is_named) == 2
    assert report(quick.out if is_named else quick.cache.home / "last-smoke")["status"] == "error"


@pytest.mark.parametrize("command", ["smoek", "--bogus"])
def test_an_old_pass_does_not_outlive_a_misspelt_command(quick, command):
    quick("smoke", "first")
    assert quick(command, "second") == 2
    assert report(quick.out)["status"] == "error"


def test_a_rejected_slim_does_not_write_reports_where_its_result_goes(quick):
    assert quick("slim", "subject", "--bogus") == 2
    assert not quick.out.exists()


def test_a_new_folder_gets_the_report_of_a_usage_error(quick):
    assert quick("run", "") == 2
    assert report(quick.out)["error"] == {"message": "No subject is named."}


@pytest.mark.parametrize("command", ["smoke", "run"])
def test_a_folder_with_no_list_is_taken_over(quick, command):
    quick(command, "first")
    written = report(quick.out)
    written["cases"][0]["is_program"] = command == "run"
    (quick.out / "report.json").write_text(json.dumps(written))
    (quick.out / OWN_LIST).unlink()
    assert quick(command, "second") == 0
    assert not list(quick.out.rglob("first"))


def test_a_file_that_came_after_an_unlisted_run_is_the_users(quick):
    quick("run", "first")
    written = report(quick.out)
    written["cases"][0]["is_program"] = True
    (quick.out / "report.json").write_text(json.dumps(written))
    (quick.out / OWN_LIST).unlink()
    plant(quick.out, name := f"{OUTPUT}/mine.csv")
    later = (quick.out / "report.json").stat().st_mtime + 1
    os.utime(quick.out / name, (later, later))
    assert quick("run", "second") == 2
    assert is_intact(quick.out, name)
