"""Developer and CI tasks. Run them with ./nox, which provides the environment."""

import tempfile
from pathlib import Path

import nox

nox.options.default_venv_backend = "none"
nox.options.sessions = ["lint", "types", "tests"]


@nox.session
def lint(session: nox.Session) -> None:
    """Check style, formatting and the order of imports between packages."""
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("lint-imports", "--no-logo")
    native = [
        str(path)
        for folder in ("src", "benchmarks", "kernels", "recipes", "tests")
        for path in sorted(Path(folder).rglob("*"))
        if path.suffix in {".c", ".h", ".cpp", ".hip"}
    ]
    session.run("clang-format", "--dry-run", "--Werror", *native, log=False)


@nox.session
def types(session: nox.Session) -> None:
    """Check the source with mypy --strict."""
    session.run("mypy")


@nox.session
def tests(session: nox.Session) -> None:
    """Run the tests, which include a release for one target."""
    # xdist would leave the files with the fewest tests for last, and those take the longest.
    spread = ("--numprocesses=2", "--dist=loadfile", "--no-loadscope-reorder")
    session.run("pytest", *spread, *session.posargs)


@nox.session
def unit(session: nox.Session) -> None:
    """Run the tests that need no download, root or sandbox. They get an empty home and mirror."""
    with tempfile.TemporaryDirectory() as empty:
        env = {"ROCSMITH_HOME": f"{empty}/home", "ROCSMITH_MIRROR": f"file://{empty}/mirror"}
        session.run("pytest", "-m", "unit", "--numprocesses=2", *session.posargs, env=env)


@nox.session
def matrix(session: nox.Session) -> None:
    """Run the tests that are too slow for every change. It resumes, unless given --fresh."""
    plugins = ("-p", "tests.resuming", "-p", "tests.tidying")
    by_file = ("--dist=loadfile", "--no-loadscope-reorder")
    session.run("pytest", *plugins, *by_file, "-m", "matrix", *session.posargs)


@nox.session
def suites(session: nox.Session) -> None:
    """Run samples of Debian's test suites on each target, and print the table. It resumes."""
    session.run("python", "-m", "suites", *session.posargs)


@nox.session
def references(session: nox.Session) -> None:
    """Compare the NumPy references with PyTorch, which takes 6 GB in .nox."""
    folder, pinned = ".nox/torch", "tests/tools/references.txt"
    session.run("uv", "pip", "install", "-q", "--require-hashes", "--target", folder, "-r", pinned)
    session.run("pytest", "-m", "references", *session.posargs, env={"PYTHONPATH": folder})


@nox.session
def bench(session: nox.Session) -> None:
    """Measure each speed beside its baseline. Arguments name some of them."""
    session.run("python", "-m", "benchmarks", *session.posargs)


@nox.session
def release(session: nox.Session) -> None:
    """Build, test and package a stack. Arguments go to `rocsmith release`."""
    session.run("rocsmith", "release", *session.posargs)


@nox.session
def pins(session: nox.Session) -> None:
    """Rewrite the hashed Python requirements. Pass --upgrade to move them."""
    any_project = ("uv", "pip", "compile", "--quiet", "--no-header", "--generate-hashes")
    any_project += tuple(session.posargs)
    compile_ = (*any_project, "pyproject.toml", "--all-extras")
    anywhere = ("--universal", "--python-version", "3.11", "--output-file")
    session.run(*compile_, "--group", "dev", *anywhere, "lockfiles/requirements.txt")
    for group in ("references", "conan-server", "models"):
        session.run(*any_project, "--group", group, *anywhere, f"tests/tools/{group}.txt")
    # What the builder image has, for the Python of Debian 13. Run `rocsmith lock` afterwards.
    session.run(
        *(*compile_, "--python-platform", "x86_64-manylinux_2_28", "--python-version", "3.13"),
        *("--only-binary", ":all:", "--output-file", "lockfiles/builder.txt"),
    )


@nox.session
def checkers(session: nox.Session) -> None:
    """Lock the tools and programs that only the tests use. Pass --update to move them."""
    with session.chdir("tests/tools"):
        for stack in ("checkers", "frameworks", "programs"):
            session.run("rocsmith", "lock", "--stack", stack, *session.posargs)


@nox.session
def schemas(session: nox.Session) -> None:
    """Rewrite the published JSON Schemas from the models."""
    session.run("python", "-m", "rocsmith.report.schemas", "docs/schemas")
