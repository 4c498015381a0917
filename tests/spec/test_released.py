"""What users have stored with an earlier rocsmith."""

import subprocess

import pytest

from rocsmith.formats.archives import unpack_tar
from rocsmith.lock import model
from rocsmith.spec.project import FOLDERS, Project
from tests.support import TOP, rocsmith

FIRST_FORMAT_1 = "cb74972"


def test_a_project_of_the_first_release_opens_and_plans(tmp_path, machine):
    command = ["git", "archive", f"--output={tmp_path / 'old.tar'}", FIRST_FORMAT_1, *FOLDERS]
    if subprocess.run(command, cwd=TOP, capture_output=True, check=False).returncode:
        pytest.skip("This checkout has no history.")
    unpack_tar(tmp_path / "old.tar", tmp_path)
    for stack in ("rocm-7.2", "rocm-6.4"):
        ran = rocsmith("plan", "--stack", stack, "--json", "--offline", cwd=tmp_path)
        assert (ran.status, bool(ran.json["builds"])) == (0, True), ran.stderr
    path = Project(tmp_path).path(model.lock_name("toolbox"))
    old = model.read(path)
    assert old.text() == path.read_text()
    assert old.with_roots_of(machine.toolbox).root("packaging") == machine.toolbox.root("packaging")
