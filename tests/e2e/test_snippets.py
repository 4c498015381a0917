"""The snippets in docs/check.md, run in a root of their own as a package build runs them."""

import os
import re
import shlex
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from rocsmith.findings import catalogue
from rocsmith.formats.tree import Tree, lay
from rocsmith.packaging.deb.control import changelog
from rocsmith.subjects.subject import Subject
from tests.stacks import base_root
from tests.support import TOP, own

SPEC = """\
Name: demo
Version: 1
Release: 1
Summary: demo
License: MIT
%description
%install
cp -a /payload/usr %{buildroot}
"""
PKGBUILD = """\
pkgname=demo pkgver=1 pkgrel=1 arch=(any) options=(!strip)
build() { cmake -S "$startdir" -B build; }
package() { :; }
"""
INSTALLED = """\
Package: {}
Status: install ok installed
Maintainer: a <a@example.org>
Architecture: all
Version: 1
Description: a stand-in

"""
CMAKE = """\
cmake_minimum_required(VERSION 3.21)
project(demo NONE)
install(DIRECTORY /payload/usr DESTINATION / USE_SOURCE_PERMISSIONS)
"""
BUILD = """
    libraries=usr/lib/x86_64-linux-gnu suite=usr/libexec/rocm/libdemo-tests
    for build in sound planted; do
        mkdir -p $build/$libraries $build/$suite
        hipcc -O1 -shared -fPIC --offload-arch=gfx90a --offload-arch=gfx1102 /src/library.hip \\
            $([ $build = sound ] || echo -DPLANTED) -o $build/$libraries/libdemo.so
        gcc /src/suite.c -L$build/$libraries -ldemo -o $build/$suite/run-tests
    done
"""


def snippet(language):
    return re.search(rf"```{language}\n(.*?)```", (TOP / "docs/check.md").read_text(), re.S)[1]


def launcher():
    """A script that starts this rocsmith in any root, from the host's files under /.host."""
    maps = Path("/proc/self/maps").read_text()
    loader, libc = (re.search(rf"/\S*/{name}\S*", maps)[0] for name in ("ld-linux", r"libc\.so"))

    # Python's own folder comes first, as the host may have another libpython of that name.
    libraries = (Path(sys.base_prefix, "lib"), Path(libc).parent)

    def seen(*paths):
        return shlex.quote(":".join(f"/.host{os.path.realpath(path)}" for path in paths))

    return (
        f"#!/bin/sh\nexport PYTHONHOME={seen(sys.base_prefix)} ROCSMITH_HOME=/.state\n"
        f"export PYTHONPATH={seen(*filter(None, sys.path))} OPENBLAS_NUM_THREADS=1\n"
        f"exec {seen(loader)} --library-path {seen(*libraries)} "
        f'{seen(sys.executable)} -m rocsmith "$@"\n'
    )


@pytest.fixture(scope="module")
def builds(services, checkers):
    """The staged files of a library and its suite, in the folders "sound" and "planted"."""
    with services.cache.scratch() as folder:
        sandbox = services.sandboxes.tools(checkers.packages_of("maintainer"))
        sandbox = sandbox.bind(Path(__file__).with_name("demo"), "/src")
        sandbox = sandbox.bind(folder, "/out", writable=True)
        sandbox.run(["sh", "-euc", BUILD], cwd="/out").check("Building the demo")
        yield folder


@pytest.fixture
def builder(services, checkers, builds):
    """Runs a script in a Debian root with the distributions' tools. The build is in /payload."""
    with services.cache.scratch() as root, services.cache.scratch() as work:
        lay(base_root(services, checkers, "testers").top, root)
        services.roots.root(services.toolbox, "sandbox")
        texts = {work / name: text for name, text in sources().items()}
        for path, text in (texts | {root / "usr/local/bin/rocsmith": launcher()}).items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
            path.chmod(0o755)
        # No archive has these, so dpkg is told that they are installed.
        status = own(Subject("", Tree(root)), "/var/lib/dpkg/status")
        names = ("demo", "rocsmith", "bubblewrap")
        status.write_text(status.read_text() + "".join(INSTALLED.format(name) for name in names))

        def run(script, build="sound", *, namespaces=True):
            if script.startswith("autopkgtest"):
                lay(builds / build, root)
            sandbox = (
                services.sandboxes.sandbox(Tree(root))
                .bind(Path("/"), "/.host")
                # The kernel lets the inner sandbox mount /proc only if a whole one is in sight.
                .bind(Path("/proc"), "/.proc", writable=True)
                .bind(services.cache.home, "/.state", writable=True)
                .bind(builds / build, "/payload")
                .bind(work, "/scratch", writable=True)
                .setting({"PATH": "/usr/local/bin:/usr/bin:/usr/sbin", "FAKEROOTDONTTRYCHOWN": "1"})
                .setting({"ROCM_TARGET_ARCH_FIXED": "gfx90a gfx1102"})
            )
            if not namespaces:
                sandbox = replace(sandbox, binds=(*sandbox.binds, "--disable-userns"))
            return sandbox.run(["bash", "-ec", script], cwd="/scratch")

        yield run


def sources():
    return {
        "demo.spec": SPEC + snippet("spec"),
        "PKGBUILD": PKGBUILD + snippet("bash PKGBUILD"),
        "CMakeLists.txt": CMAKE,
        "demo/debian/control": "Source: demo\n\nPackage: demo\nArchitecture: any\n",
        "demo/debian/changelog": changelog("demo", "1", "a <a@example.org>", 0),
        "demo/debian/tests/control": snippet("text control"),
        "demo/debian/tests/rocsmith": snippet("sh autopkgtest"),
    }


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("script", "skipped"),
    [
        ("autopkgtest --no-built-binaries demo/ -- null", 8),
        (
            "rpmbuild -D '_tmppath /tmp' -D '_topdir /scratch' -D '__spec_install_post :' "
            "-D '__check_files %nil' --nodeps -bi demo.spec "
            "-D 'rocm_gpu_list_default \"gfx90a;gfx1102\"'",
            0,
        ),
        # makepkg looks for pacman, though these options leave it nothing to do.
        ("rm -rf src; PACMAN=true makepkg --nodeps --noarchive", 0),
    ],
    ids=["autopkgtest", "rpmbuild", "makepkg"],
)
def test_a_snippet_passes_fails_and_skips_with_its_reason(builder, script, skipped):
    done = builder(script)
    assert done.status == 0, done.tail
    assert "Evidence: executed" in done.output, done.tail
    done = builder(script, namespaces=False)
    assert done.status == skipped, done.tail
    assert "SKIP: this" in done.output, done.tail
    assert "does not allow the sandbox" in done.output
    done = builder(script, "planted")
    assert done.status not in {0, skipped}
    assert "The square of 37 is not 1444" in done.output, done.tail


def test_a_prebuilt_rocsmith_needs_no_network_and_no_download(services, installed, scratch):
    """The sandbox is a network namespace with no route."""
    (scratch / "rocsmith").write_text(launcher().replace("/.state", "/scratch/home"))
    tools = ("device", "sandbox", "rpm")
    packages = {tool.name: tool for name in tools for tool in services.toolbox.packages_of(name)}
    llvm = {package.name: package for package in services.toolbox.packages_of("llvm")}
    smoke = "sh rocsmith smoke /root-under-test --gfx gfx1102 --workload lstm"

    def run(script, more=(), **variables):
        sandbox = services.sandboxes.tools(list((packages | {p: llvm[p] for p in more}).values()))
        sandbox = sandbox.bind(Path("/"), "/.host").bind(Path("/proc"), "/.proc", writable=True)
        sandbox = sandbox.bind(installed.tree.top, "/root-under-test")
        sandbox = sandbox.bind(scratch, "/scratch", writable=True)
        return sandbox.setting(variables).run(["sh", "-ec", script], cwd="/scratch")

    assert run(smoke, ROCSMITH_SNAPSHOT="").status == 3
    done = run(
        f"sh rocsmith prebuild gpu; {smoke} --device virtual",
        ["llvm-22", "libz3-4"],
        ROCSMITH_PREBUILT="gpu",
        LLVM_CONFIG="llvm-config-22",
        CFLAGS="-O2 -D_FORTIFY_SOURCE=2",
    )
    assert done.status == 0, done.tail
    assert ": 1 pass" in done.output, done.tail
    # That LLVM needs a newer glibc than the subject has, so it joins the root only now.
    on_cpu = smoke.replace("lstm", "numerics-lstm --device cpu")
    assert "which is not installed" in run(on_cpu, ROCSMITH_PREBUILT="gpu").output
    done = run(on_cpu, llvm, ROCSMITH_PREBUILT="gpu")
    assert "Evidence: executed" in done.output, done.tail
    assert done.status == 0, done.tail
    assert not list(scratch.glob("home/store/*"))
    (scratch / "gpu/built-from").write_text("other sources")
    assert "Run `rocsmith prebuild` again" in run(smoke, ROCSMITH_PREBUILT="gpu").output


def test_every_finding_is_documented():
    text = (TOP / "docs/findings.md").read_text()
    assert [code for code in catalogue() if f"`{code}`" not in text] == []
