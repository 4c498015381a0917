"""Small HIP projects as their maintainers would have them, and recipes for projects in C."""

import shutil
import subprocess
from pathlib import Path

import yaml

from rocsmith.lock import model
from rocsmith.spec.project import BUNDLED, Project
from tests.support import edit

SAMPLES = Path(__file__).with_name("samples")
PREFIX = "/opt/rocsmith/hip-7.2"


def git(folder, *arguments):
    identity = ("-c", "user.name=Tests", "-c", "user.email=tests@example.org")
    done = subprocess.run(
        ["git", *identity, *arguments], cwd=folder, check=True, capture_output=True, text=True
    )
    return done.stdout.strip()


def commit(folder):
    git(folder, "init", "--quiet")
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--message=Work")
    return git(folder, "rev-parse", "HEAD")


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def tally(folder, system="cmake"):
    """Write the library tally with its program and its tests."""
    shutil.copytree(SAMPLES / "cmake", folder)
    if system != "cmake":
        (folder / "CMakeLists.txt").unlink()
        shutil.copytree(SAMPLES / system, folder, dirs_exist_ok=True)
    (folder / "LICENSE").write_text("SPDX-License-Identifier: MIT\n")
    return folder


def plant_wave64_bug(folder):
    """Keep only 32 of a wave's votes."""
    edit(folder / "src/tally.hip", "unsigned long long votes", "unsigned votes")


def describe(folder, name, *, release=None, **recipe):
    """Write a recipe of the working tree and its stack. Its lock is hip-7.2's, so no apt runs."""
    usual = {"name": name, "version": "0.3.0", "license": "MIT", "source": {"tree": "."}}
    stack = {"name": name, "based_on": "hip-7.2", "release": release or {"apps": [name]}}
    files = {f"recipes/{name}/recipe.yaml": usual | recipe, f"recipes/stacks/{name}.yaml": stack}
    write(folder, {path: yaml.safe_dump(data) for path, data in files.items()})
    spec, lock = Project(folder).stack(name), model.read(BUNDLED / model.lock_name("hip-7.2"))
    recipes = {key: resolved for key, resolved in lock.recipes.items() if key in spec.recipes}
    own = lock.model_copy(update={"stack": name, "recipes": recipes})
    write(folder, {model.lock_name(name): own.text()})
    return folder


def statuses(ran):
    return {case["target"]: case["status"] for case in ran.json["cases"]}
