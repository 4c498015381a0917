"""The runner of task graphs."""

import operator
import subprocess
import sys

import pytest

from rocsmith import process, progress
from rocsmith.engine.pool import Pool
from rocsmith.engine.tasks import Outcomes, TaskFailedError, run_here, task
from rocsmith.errors import BuildError
from rocsmith.progress import Listener
from tests.support import TOP


def raising(error):
    raise error


def test_values_flow_and_a_task_that_two_need_runs_once():
    calls = []
    first = task("first", lambda: calls.append(1) or 2)()
    doubled, tripled = (task(f"times {n}", operator.mul)(first.output, n) for n in (2, 3))
    total = task("sum", sum)([doubled.output, 1], start=tripled.output)
    assert run_here([total], 2).value(total) == 11
    assert calls == [1]


def test_mypy_refuses_an_edge_of_the_wrong_type(tmp_path):
    (tmp_path / "edges.py").write_text(
        "from rocsmith.engine.tasks import task\n"
        "def double(number: int) -> int: return 2 * number\n"
        "def word() -> str: return 'two'\n"
        "task('sound', double)(number=task('first', double)(1).output)\n"
        "task('broken', double)(number=task('second', word)().output)\n"
    )
    command = [sys.executable, "-m", "mypy", tmp_path / "edges.py", "--no-error-summary"]
    done = subprocess.run(command, cwd=TOP, capture_output=True, text=True, check=False)
    (error,) = done.stdout.splitlines()
    assert 'edges.py:5: error: Argument "number" has incompatible type "str"' in error


def test_a_failure_skips_only_what_needs_it():
    failed = task("failed", raising)(failure := TaskFailedError())
    needing = task("needing", str)(failed.output)
    following = task("following", str, after=[failed])()
    outcomes = run_here([needing, following, task("other", str)()], 1)
    assert outcomes.values == {"other": ""}
    assert outcomes.failures == {"failed": failure}
    with pytest.raises(TaskFailedError):
        outcomes.value(needing)


def test_an_error_lets_a_running_task_finish_and_starts_no_other():
    ended = []
    slow = task("slow", lambda: ended.append(process.run(["sleep", "0.3"]).status))()
    tasks = [slow, task("broken", raising)(BuildError("no")), task("later", ended.append)(9)]
    with pytest.raises(BuildError):
        run_here(tasks, 2)
    assert ended == [0]


def test_a_known_value_is_not_worked_out_again():
    known = task("known", raising)(AssertionError())
    user = task("user", abs)(known.output)
    assert run_here([user], 1, Outcomes({"known": -3})).value(user) == 3


def test_tasks_are_counted_and_their_threads_have_the_callers_listener():
    class Recording(Listener):
        def note(self, text):
            seen.append(text)

        def count(self, done, total):
            seen.append((done, total))

    seen, first = [], task("first", progress.note)("hello")
    with progress.listening(Recording()):
        run_here([task("second", str)(first.output)], 2)
    assert seen == [(0, 2), "hello", (1, 2), (2, 2), (0, 0)]


def test_an_interrupt_ends_the_programs_of_nested_pools_and_the_next_run_works(interrupt):
    pool, statuses = Pool(2), []

    def sleep(seconds):
        interrupt()
        statuses.append(process.run(["sleep", seconds]).status)

    with pytest.raises(KeyboardInterrupt):
        run_here([task("outer", pool.map)(sleep, ["60"])], 2)
    assert statuses == []
    assert pool.map(lambda word: process.run(["echo", word]).output, ["again"]) == ["again\n"]
