"""Importing a Python recipe's modules where only its packages and their dependencies are."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from rocsmith.check.running.recipe_tests import CommandTest
from rocsmith.lock.stack import LockedStack
from rocsmith.packaging.python_packages import built_wheel, python_recipes
from rocsmith.results.sections import FinishedBuild
from rocsmith.spec.build_systems.pytest_runner import installed_modules, is_for_tests


def import_tests(
    stack: LockedStack, built: Sequence[FinishedBuild], target: str, *, finds_rocm: bool = True
) -> Iterator[CommandTest]:
    """Yield a test for each Python recipe. Its suite runs in the build's root, which has more.

    A package `finds_rocm` by itself. A wheel needs it on the loader's path.
    """
    names, prefix = python_recipes(stack.spec), stack.spec.release.prefix
    for build in built:
        if build.recipe not in names or build.target or stack.spec.exclusion(build.recipe, target):
            continue
        if modules := _main_modules(built_wheel(build)):
            command = shlex.join(["python3", "-I", "-c", f"import {', '.join(modules)}"])
            script = f"unset LD_LIBRARY_PATH; {command}" if finds_rocm else command
            name = f"{build.recipe}.import"
            yield CommandTest(name, build.folder / "test", prefix, script, launches=False)


def _main_modules(wheel: Path) -> list[str]:
    """Return the module that has the project's name, or else all that are at the top."""
    files = (
        path
        for path in installed_modules(wheel)
        if path.suffix == ".py" or (path.suffix == ".so" and not path.name.startswith("lib"))
    )
    tops = {path.parts[0].partition(".")[0] for path in files if not is_for_tests(path)}
    names = sorted(filter(str.isidentifier, tops))
    project = wheel.name.partition("-")[0].lower()
    return [name for name in names if name.lower() == project] or names
