import pytest

from tests.resuming import RECORDS

SOUND = "def test_one(): pass\ndef test_two(): pass\n"
KILLED_ONCE = """
def test_killed():
    if not os.path.exists("killed"):
        open("killed", "w").close()
        os.kill(os.getpid(), 9)
def test_skipped(): pytest.skip()
"""
SPREAD = pytest.mark.parametrize("spread", [(), ("-n", "2")], ids=["alone", "two workers"])


def test_a_killed_run_resumes_and_counts_both_parts(toy):
    commit = toy.commit(test_a=SOUND, test_b=KILLED_ONCE)
    assert toy.run().ret == -9
    with (toy.top / RECORDS).open("a") as records:
        records.write('\n{"test": "cut sh')
    done = toy.run()
    assert toy.ran == ["test_killed", "test_skipped"]
    assert done.outlines[-1] == (
        f"The whole matrix at {commit}: 3 passed, 0 failed, 1 skipped, 0 not yet run"
    )
    assert done.ret == 0


@pytest.mark.matrix
@SPREAD
def test_a_failure_in_any_phase_runs_again_and_a_pass_does_not(toy, spread):
    broken = """
@pytest.fixture
def late():
    yield
    assert os.path.exists("mended")
def test_late(late): pass
def test_call(): assert os.path.exists("mended")
"""
    toy.commit(test_a=SOUND, test_b=broken)
    done = toy.run(*spread)
    assert done.ret == 1
    assert done.outlines[-1].endswith("2 passed, 2 failed, 0 skipped, 0 not yet run")
    (toy.top / "mended").touch()
    assert toy.run(*spread).ret == 0
    assert toy.ran == ["test_late", "test_call"]
    done = toy.run(*spread)
    assert toy.ran == []
    assert done.ret == 0
    assert done.outlines[-1].startswith("The whole matrix")


@pytest.mark.matrix
def test_a_worker_that_dies_fails_its_test(toy):
    toy.commit(test_a=SOUND, test_b=KILLED_ONCE)
    done = toy.run("-n", "2", "--max-worker-restart=0")
    assert done.ret == 1
    assert " 1 failed" in done.outlines[-1]


@pytest.mark.matrix
@pytest.mark.parametrize(
    "words",
    [
        ("-k", "one"),
        ("tests/test_a.py",),
        ("tests/test_a.py", "-n", "2"),
        ("--ignore=tests/test_b.py",),
        ("--deselect=tests/test_b.py",),
    ],
    ids=" ".join,
)
def test_a_selection_is_not_called_whole(toy, words):
    toy.commit(test_a=SOUND, test_b=SOUND)
    done = toy.run(*words)
    assert done.ret == 0
    assert done.outlines[-1].startswith("A selection of the matrix")


@pytest.mark.matrix
@pytest.mark.parametrize("words", [("--collect-only",), ("--setup-only",), ("-k", "no_such")])
def test_a_run_that_calls_no_test_is_no_pass(toy, words):
    toy.commit(test_a=SOUND)
    done = toy.run(*words)
    assert done.ret != 0
    assert ": 0 passed" in done.outlines[-1]
    assert "whole" not in done.outlines[-1]


@pytest.mark.matrix
@SPREAD
def test_a_file_that_cannot_be_imported_is_no_pass(toy, spread):
    toy.commit(test_a=SOUND, test_b="import no_such_module")
    done = toy.run(*spread)
    assert done.ret != 0
    assert "whole" not in done.outlines[-1]


@pytest.mark.matrix
def test_fresh_forgets_even_what_it_does_not_reach(toy):
    toy.commit(test_a="def test_first(): assert not os.path.exists('broken')\n" + SOUND)
    toy.run()
    (toy.top / "broken").touch()
    done = toy.run("--fresh", "-x")
    assert done.outlines[-1].endswith("0 passed, 1 failed, 0 skipped, 2 not yet run")
    toy.run()
    assert toy.ran == ["test_first", "test_one", "test_two"]


@pytest.mark.matrix
def test_a_page_counts_for_the_file_that_reads_it_and_code_for_all(toy):
    pages = [toy.top / "read.md", toy.top / "unread.md"]
    for page in pages:
        page.write_text("Before")
    toy.git("add", *pages)
    toy.commit(test_a=SOUND, test_b='def test_page(): open("read.md").close()')
    toy.run()
    for page in pages:
        page.write_text("After")
    assert "with uncommitted changes" in toy.run().outlines[-1]
    assert toy.ran == ["test_page"]
    (toy.top / "tests/new.c").touch()
    toy.run()
    assert len(toy.ran) == 3
    (toy.top / "tests/new.c").unlink()
    toy.run()
    assert toy.ran == []


@pytest.mark.matrix
@SPREAD
def test_code_that_changes_during_the_run_stops_it(toy, spread):
    toy.commit(test_a="def test_edit(): open('pytest.ini', 'a').write('#')\n" + SOUND)
    done = toy.run(*spread)
    assert done.ret != 0
    assert "pytest.ini changed during the run" in done.stdout.str()
    assert done.outlines[-1].endswith("0 passed, 0 failed, 0 skipped, 3 not yet run")


@pytest.mark.matrix
def test_quick_files_come_first_by_the_times_of_earlier_code(toy):
    toy.commit(test_a="import time\ndef test_slow(): time.sleep(1)", test_b=SOUND)
    toy.run()
    toy.commit(helper="")
    toy.run()
    assert toy.ran == ["test_one", "test_two", "test_slow"]
