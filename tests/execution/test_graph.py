"""The runner of task graphs."""

import operator

import pytest

from rocsmith import process, progress
from rocsmith.errors import BuildError
from rocsmith.execution.graph import Outcomes, Task, TaskFailedError, run_here
from rocsmith.execution.pool import Pool
from rocsmith.progress import Listener


def raising(error):
    raise error


def test_values_flow_and_a_task_that_two_need_runs_once():
    calls = []
    first = Task("first", lambda: calls.append(1) or 2)
    doubled, tripled = (Task(f"times {n}", operator.mul, (first, n)) for n in (2, 3))
    total = Task("sum", sum, ([doubled, tripled, 1],))
    assert (run_here([total], 2).value(total), calls) == (11, [1])


def test_a_failure_skips_only_what_needs_it():
    failed = Task("failed", raising, (failure := TaskFailedError(),))
    needing, following = Task("needing", str, (failed,)), Task("following", str, after=[failed])
    outcomes = run_here([needing, following, Task("other", str)], 1)
    assert (outcomes.values, outcomes.failures) == ({"other": ""}, {"failed": failure})
    with pytest.raises(TaskFailedError):
        outcomes.value(needing)


def test_an_error_lets_a_running_task_finish_and_starts_no_other():
    ended = []
    slow = Task("slow", lambda: ended.append(process.run(["sleep", "0.3"]).status))
    tasks = [slow, Task("broken", raising, (BuildError("no"),)), Task("later", ended.append, (9,))]
    with pytest.raises(BuildError):
        run_here(tasks, 2)
    assert ended == [0]


def test_a_known_value_is_not_worked_out_again():
    known = Task("known", raising, (AssertionError(),))
    user = Task("user", abs, (known,))
    assert run_here([user], 1, Outcomes({"known": -3})).value(user) == 3


def test_tasks_are_counted_and_their_threads_have_the_callers_listener():
    class Recording(Listener):
        def note(self, text):
            seen.append(text)

        def count(self, done, total):
            seen.append((done, total))

    seen, first = [], Task("first", progress.note, ("hello",))
    with progress.listening(Recording()):
        run_here([Task("second", str, (first,))], 2)
    assert seen == [(0, 2), "hello", (1, 2), (2, 2), (0, 0)]


def test_an_interrupt_ends_the_programs_of_nested_pools_and_the_next_run_works(interrupt):
    pool, statuses = Pool(2), []

    def sleep(seconds):
        interrupt()
        statuses.append(process.run(["sleep", seconds]).status)

    with pytest.raises(KeyboardInterrupt):
        run_here([Task("outer", pool.map, (sleep, ["60"]))], 2)
    assert statuses == []
    assert pool.map(lambda word: process.run(["echo", word]).output, ["again"]) == ["again\n"]
