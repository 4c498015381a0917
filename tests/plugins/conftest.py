import subprocess

import pytest

from tests.support import TOP

SETTINGS = """\
[pytest]
testpaths = tests
markers = matrix
addopts = --import-mode=importlib
"""
HEAD = """\
import os, pathlib, pytest
pytestmark = pytest.mark.matrix
"""
CONFTEST = """\
import pytest
@pytest.fixture(autouse=True)
def logged(request):
    with open("ran.log", "a") as log:
        print(request.node.name, file=log)
"""


class Toy:
    """A git repository with toy tests and a home of its own, run as `nox -s matrix` runs ours."""

    def __init__(self, pytester):
        self.pytester, self.top = pytester, pytester.path
        (self.top / "tests").mkdir()
        (self.top / "pytest.ini").write_text(SETTINGS)
        (self.top / "tests/conftest.py").write_text(CONFTEST)
        (self.top / ".gitignore").write_text("__pycache__/\n")
        self.git("init", "-q")

    def git(self, *words):
        who = ("-c", "user.name=a", "-c", "user.email=a@example.org", "-c", "commit.gpgsign=false")
        return subprocess.check_output(["git", *who, *words], cwd=self.top, text=True).strip()

    def commit(self, **files):
        for name, text in files.items():
            (self.top / f"tests/{name}.py").write_text(HEAD + text)
        self.git("add", "tests", "pytest.ini", ".gitignore")
        self.git("commit", "-qm", "Change")
        return self.git("rev-parse", "--short", "HEAD")

    def run(self, *words, tidying=False):
        (self.top / "ran.log").write_text("")
        options = ("-p", "xdist.plugin", "-p", "tests.resuming", "--dist=loadfile", "-m", "matrix")
        if tidying:
            options += ("-p", "tests.tidying")
        return self.pytester.runpytest_subprocess(*options, *words, timeout=120)

    @property
    def ran(self):
        return (self.top / "ran.log").read_text().split()


@pytest.fixture
def toy(pytester, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", f"{TOP}:{TOP / 'src'}")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("ROCSMITH_HOME", str(pytester.path / "home"))
    monkeypatch.setenv("ROCSMITH_CACHE_LIMIT", "1M")
    return Toy(pytester)
