"""A project's pytest suite sees the installed modules, however it looks for the sources."""

import os
import subprocess
import sys
import zipfile

import pytest

from rocsmith.spec.build_systems import pytest_runner
from tests.apps.sample_projects import write

SOURCE, BUILT = "origin = 'source'\n", "origin = 'built'\n"
TEST = "import tally\ndef test_origin():\n    assert tally.origin == 'built'\n"
RELATIVE = TEST.replace("import tally", "from .. import origin").replace("tally.", "")
IN_A_CHILD = """
import subprocess, sys
def test_origin():
    subprocess.check_call([sys.executable, "-c", "import tally; assert tally.origin == 'built'"])
"""
INSIDE = {"tally/tests/__init__.py": "", "tally/tests/test_it.py": RELATIVE}
LAYOUTS = {
    "flat, with a conftest": (
        {"tally/__init__.py": SOURCE, "conftest.py": "", "test_it.py": TEST},
        {},
    ),
    "src on pytest's path": (
        {
            "src/tally/__init__.py": SOURCE,
            "pytest.ini": "[pytest]\npythonpath = src\n",
            "tests/test_it.py": TEST,
        },
        {},
    ),
    "a child process": ({"tally/__init__.py": SOURCE, "tests/test_it.py": IN_A_CHILD}, {}),
    "tests that are installed": ({"tally/__init__.py": SOURCE} | INSIDE, INSIDE),
    "tests that are left out": ({"tally/__init__.py": SOURCE, "tally/tests/test_it.py": TEST}, {}),
    "a copy of another project": (
        {
            "tests/test_it.py": TEST,
            "extern/other/setup.py": "",
            "extern/other/LICENSE": "",
            "extern/other/test_other.py": "assert False\n",
        },
        {},
    ),
}


def run_suite(folder, sources, installed):
    write(folder / "src", sources)
    write(folder / "site", installed)
    with zipfile.ZipFile(wheel := folder / "tally.whl", "w") as archive:
        for name, text in installed.items():
            archive.writestr(name, text)
    variables = {"PYTHONPATH": str(folder / "site"), "INSTALLED": str(folder)}
    variables |= {"PATH": os.environ["PATH"], "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    arguments = [folder / "src", folder / "site", wheel, f"'{sys.executable}' -m pytest"]
    command = [sys.executable, "-I", pytest_runner.__file__, *arguments]
    return subprocess.run(command, env=variables, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_suite_imports_what_was_installed(tmp_path, layout):
    sources, more = LAYOUTS[layout]
    done = run_suite(tmp_path, sources, {"tally/__init__.py": BUILT} | more)
    assert "1 passed in" in done.stdout
    assert done.returncode == 0


@pytest.mark.parametrize("module", ["tally.forgotten", "forgotten", "forgotten_package.inner"])
def test_a_module_that_the_wheel_lacks_is_not_taken_from_the_sources(tmp_path, module):
    sources = {
        "tally/__init__.py": f"import {module}\n",
        f"{module.replace('.', '/')}.py": "",
        "tests/test_it.py": "def test_it():\n    import tally\n",
    }
    done = run_suite(tmp_path, sources, {"tally/__init__.py": sources["tally/__init__.py"]})
    assert "ModuleNotFoundError" in done.stdout
