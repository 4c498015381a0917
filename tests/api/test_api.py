"""The Python API, in this process."""

import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import FrozenInstanceError

import pytest

import rocsmith
from rocsmith import Rocsmith
from tests.demo import write_demo
from tests.faults.processes import until
from tests.support import add_recipe, edit, set_release
from tests.support import rocsmith as command


def test_every_command_has_a_method():
    from rocsmith.cli import main

    assert set(main.commands) - set(dir(Rocsmith)) == {"completion"}
    assert all(getattr(rocsmith, name).__name__ == name for name in rocsmith.__all__)


def test_triage_takes_text_and_gives_frozen_findings(tmp_path, capfd):
    found = Rocsmith(home=tmp_path).triage("ok\nhipErrorNoBinaryForGpu: Unable to find code object")
    assert [(finding.code, finding.line) for finding in found.findings] == [
        ("code-object-missing-for-target", 2)
    ]
    with pytest.raises(FrozenInstanceError):
        found.cause.code = ""
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda api: api.audit([]), "No subject"),
        (lambda api: api.audit("/nowhere"), "no file or folder"),
        (lambda api: api.smoke("/", device="gpus"), 'Did you mean "gpu"'),
        (lambda api: api.smoke("/", env={"A B": ""}), "not the name of a variable"),
        (lambda api: api.run("/", "ls -l"), "list of words"),
        (lambda api: api.run("/", ["ls"], timeout=0), "more than 0"),
        (lambda api: api.release(gfx=["gfx1102", "gfx110"]), "Unknown target"),
        (lambda api: api.merge([], out="out"), "no shard"),
        (lambda api: Rocsmith("/nowhere"), "no folder"),
    ],
)
def test_a_bad_argument_is_a_usage_error(tmp_path, monkeypatch, call, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(rocsmith.UsageError, match=message):
        call(Rocsmith(tmp_path, home=tmp_path / "home"))


def test_two_instances_work_at_once_and_after_an_interrupt(interrupt, services, tmp_path, capfd):
    stuck, sound = (write_demo(tmp_path / name) for name in ("stuck", "sound"))
    fresh, steps = uuid.uuid4().hex, {stuck: [], sound: []}
    edit(stuck / "recipes/user/recipe.yaml", "mkdir -p", f"touch /dest/{fresh}; sleep 60; mkdir -p")
    add_recipe(stuck, "quick", build={"root": "tools", "script": f"# {fresh}"})
    set_release(stuck, "rocm-7.2", recipes=["quick", "user"])
    edit(sound / "recipes/user/recipe.yaml", "mkdir -p", f"sleep 3; : {fresh}; mkdir -p")
    one, other = (Rocsmith(folder, progress=steps[folder].append, jobs=2) for folder in steps)

    def plan_and_interrupt():
        until(lambda: list(services.cache.home.glob(f"tmp/*/build/dest/{fresh}")))
        try:
            return until(lambda: one.plan("quick").builds[0].cached)
        finally:
            interrupt()

    with ThreadPoolExecutor(2) as pool:
        beside, planned = pool.submit(other.build), pool.submit(plan_and_interrupt)
        with pytest.raises(KeyboardInterrupt):
            one.build()
    assert planned.result() is True
    assert beside.result().status == "pass"
    assert ["Build quick" in titles for titles in steps.values()] == [True, False]

    edit(stuck / "recipes/user/recipe.yaml", "sleep 60", "true")
    built = one.build().built.builds
    last_new = [build for build in built if not build.cached][-1]
    assert last_new.recipe == "user"
    assert last_new.target == "gfx1102"
    assert next(build for build in built if build.recipe == "quick").cached
    assert capfd.readouterr() == ("", "")


def test_verbose_streams_a_builds_log_and_steps_are_counted(services, tmp_path):
    project, fresh = write_demo(tmp_path / "project"), uuid.uuid4().hex
    edit(project / "recipes/user/recipe.yaml", "mkdir -p", f"echo {fresh}; mkdir -p")
    quiet = command("build", "--gfx", "gfx90a", cwd=project)
    loud = command("build", "--verbose", "--gfx", "gfx1102", cwd=project)
    assert fresh not in quiet.stderr
    assert f"user gfx1102: {fresh}\n" in loud.stderr
    assert "Build user for gfx1102 (3 of 3)" in loud.stderr
