"""The snippets in docs/maintainers.md, run in a root of their own as a package build runs them."""

import os
import re
import shlex
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from rocsmith.findings import catalogue
from rocsmith.formats.tree import Tree, lay
from tests.stacks import base_root
from tests.support import PREFIX, TOP, remove

SPEC = """\
Name: demo
Version: 1
Release: 1
Summary: demo
License: MIT
%description
%install
cp -a /payload/opt %{buildroot}
"""
CMAKE = """\
cmake_minimum_required(VERSION 3.21)
project(demo NONE)
install(DIRECTORY /payload/opt DESTINATION /)
"""


def snippet(language):
    return re.search(rf"```{language}\n(.*?)```", (TOP / "docs/maintainers.md").read_text(), re.S)[
        1
    ]


def launcher():
    """A script that starts this rocsmith in any root, from the host's files under /.host."""
    maps = Path("/proc/self/maps").read_text()
    loader, libc = (re.search(rf"/\S*/{name}\S*", maps)[0] for name in ("ld-linux", r"libc\.so"))

    libraries = (Path(libc).parent, Path(sys.base_prefix, "lib"))

    def seen(*paths):
        return shlex.quote(":".join(f"/.host{os.path.realpath(path)}" for path in paths))

    return (
        f"#!/bin/sh\nexport PYTHONHOME={seen(sys.base_prefix)} ROCSMITH_HOME=/.state\n"
        f"export PYTHONPATH={seen(*filter(None, sys.path))} OPENBLAS_NUM_THREADS=1\n"
        f"exec {seen(loader)} --library-path {seen(*libraries)} "
        f'{seen(sys.executable)} -m rocsmith "$@"\n'
    )


@pytest.fixture
def builder(services, inputs, breakable):
    """Runs a script in a Debian root with rpmbuild and CMake. The build is in /payload."""
    with services.cache.scratch() as root, services.cache.scratch() as work:
        lay(base_root(services, inputs.lock).top, root)
        lay(services.roots.root(services.toolbox, "rpm").top, root)
        lay(services.roots.root(inputs.lock, "tools").top, root)
        services.roots.root(services.toolbox, "sandbox")
        (root / "usr/local/bin/rocsmith").write_text(launcher())
        (root / "usr/local/bin/rocsmith").chmod(0o755)
        (work / "demo.spec").write_text(SPEC + snippet("spec"))
        (work / "PKGBUILD").write_text(snippet("bash PKGBUILD"))
        (work / "CMakeLists.txt").write_text(CMAKE)
        (work / "test").write_text(snippet("sh autopkgtest"))

        def run(script, *, installed=False, namespaces=True):
            sandbox = (
                services.sandboxes.sandbox(breakable.tree if installed else Tree(root))
                .bind(Path("/"), "/.host")
                # The kernel lets the inner sandbox mount /proc only if a whole one is in sight.
                .bind(Path("/proc"), "/.proc", writable=True)
                .bind(services.cache.home, "/.state", writable=True)
                .bind(root / "usr/local/bin", "/usr/local/bin")
                .bind(breakable.tree.top, "/payload")
                .bind(work, "/scratch", writable=True)
                .setting(
                    {"PATH": "/usr/local/bin:/usr/bin", "AUTOPKGTEST_ARTIFACTS": "/scratch/out"}
                )
            )
            if not namespaces:
                sandbox = replace(sandbox, binds=(*sandbox.binds, "--disable-userns"))
            return sandbox.run(["bash", "-ec", script], cwd="/scratch")

        yield run


@pytest.mark.parametrize(
    "script",
    [
        "sh test",
        "rpmbuild -D '_tmppath /tmp' -D '_topdir /scratch' -D '__spec_install_post :' "
        "-D '__check_files %nil' --nodeps -bi demo.spec",
        "rm -rf staged; cmake -B build; srcdir=/scratch; . ./PKGBUILD; check",
    ],
    ids=["autopkgtest", "rpm", "PKGBUILD"],
)
def test_a_snippet_passes_a_sound_build_and_fails_a_broken_one(builder, breakable, script):
    done = builder(script, installed=script == "sh test")
    assert done.status == 0, done.tail
    assert ": 8 pass." in done.output
    remove(breakable, f"{PREFIX}/share/sysroot/usr/include/c++")
    done = builder(script, installed=script == "sh test")
    assert done.status == 1
    assert "jit-cxx-headers-missing" in done.output


def test_with_no_namespaces_the_audit_still_runs_and_the_smoke_test_is_skipped(builder):
    done = builder("sh test", installed=True, namespaces=False)
    assert done.status == 77, done.tail
    assert "/: nothing wrong on gfx1102" in done.output
    assert "does not allow the sandbox" in done.output


def test_every_finding_is_documented():
    text = (TOP / "docs/findings.md").read_text()
    assert [code for code in catalogue() if f"`{code}`" not in text] == []
