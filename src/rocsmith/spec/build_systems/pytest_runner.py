"""Runs a project's pytest suite on its installed packages, and never on their sources.

Its text runs in the build's root, on a throwaway copy of the sources. It removes the sources of the
installed modules, since a conftest.py, pytest's `pythonpath` or a child process could find those.
"""

from __future__ import annotations

import os
import re
import shlex
import shutil
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path

_TEST_FOLDERS = {"test", "tests", "testing"}
_IMPORT = re.compile(rb"^[ \t]*(?:from|import) +(\w+)", re.MULTILINE)
_SKIPPED = re.compile(r"\..*|.*\.egg|build|dist|venv|node_modules|__pycache__")
"""The folders that pytest does not enter."""


def is_test(path: Path) -> bool:
    return bool(re.fullmatch(r"test_.*\.py|.*_test\.py", path.name))


def own_files(folder: Path) -> Iterator[Path]:
    """Yield a project's files, without those of the projects that it has a copy of."""
    for path in sorted(folder.iterdir()):
        if not path.is_dir() or path.is_symlink():
            yield path
        elif not (_SKIPPED.fullmatch(path.name) or _is_vendored(path)):
            yield from own_files(path)


def installed_modules(wheel: Path) -> set[Path]:
    """Return the files that a wheel installs into site-packages, without its metadata."""
    with zipfile.ZipFile(wheel) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/")]
    paths = (Path(re.sub(r"^[^/]+\.data/(pure|plat)lib/", "", name)) for name in names)
    return {path for path in paths if not path.parts[0].endswith((".dist-info", ".data"))}


def _is_vendored(folder: Path) -> bool:
    """Whether a folder is another project, such as a copy of pybind11 with its own tests."""
    is_project = any((folder / name).exists() for name in ("pyproject.toml", "setup.py"))
    has_licence = any(folder.glob("LICEN[CS]E*"))
    return is_project and has_licence and not (folder / "__init__.py").exists()


def is_for_tests(path: Path) -> bool:
    return is_test(path) or path.name == "conftest.py" or bool(_TEST_FOLDERS & set(path.parts))


def _hide_sources(project: Path, site: Path, modules: set[Path]) -> None:
    sources = [path.relative_to(project) for path in own_files(project) if path.suffix == ".py"]
    packages = set()
    for module in (path for path in modules if path.suffix == ".py" and not is_for_tests(path)):
        depth = len(module.parts)
        for source in (path for path in sources if path.parts[-depth:] == module.parts):
            above = source.parents[depth - 1]
            if is_for_tests(above) or (project / above / "__init__.py").exists():
                continue
            if depth > 1:
                packages.add(above / module.parts[0])
            elif (project / source).read_bytes() == _content(site / module):
                (project / source).unlink()
    left_out = _imported_but_left_out(site, modules)
    for above in {Path(), *(package.parent for package in packages)}:
        for name in left_out:
            packages.add(above / name)
            (project / above / f"{name}.py").unlink(missing_ok=True)
    for package in sorted(packages):
        files = [path.relative_to(package.parent) for path in sources if package in path.parents]
        _hide_package(project / package, files, site, modules)


def _hide_package(package: Path, files: list[Path], site: Path, modules: set[Path]) -> None:
    """Leave only a package's tests. `files` are its modules, named as `modules` are."""
    tests = set(filter(is_test, files))
    if tests and tests <= modules:
        # The tests are part of the package, and may import it by relative names.
        shutil.rmtree(package)
        package.symlink_to(site / package.name)
        return
    for path in files:
        if not is_for_tests(path):
            (package.parent / path).unlink(missing_ok=True)


def _imported_but_left_out(site: Path, modules: set[Path]) -> set[str]:
    """Return the top-level names that the installed modules import, and the wheel lacks."""
    own = (path for path in modules if path.suffix == ".py" and not is_for_tests(path))
    names = {
        name.decode() for path in own for name in _IMPORT.findall(_content(site / path) or b"")
    }
    return names - {path.parts[0].partition(".")[0] for path in modules} - _TEST_FOLDERS


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _main(project: Path, site: Path, wheel: Path, script: str) -> None:
    _hide_sources(project, site, installed_modules(wheel))
    folders = (path.parent for path in project.rglob("LICEN[CS]E*") if path.parent != project)
    ignored = sorted({f"--ignore={folder}" for folder in folders if _is_vendored(folder)})
    os.environ["PATH"] = f"{os.environ['INSTALLED']}/bin:{os.environ['PATH']}"
    os.environ["PYTEST_ADDOPTS"] = f"{shlex.join(ignored)} {os.environ.get('PYTEST_ADDOPTS', '')}"
    os.environ["PY_IGNORE_IMPORTMISMATCH"] = "1"
    os.chdir(project)
    os.execvp("sh", ["sh", "-euc", script])


if __name__ == "__main__":
    _main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]), Path(sys.argv[3]), sys.argv[4])
