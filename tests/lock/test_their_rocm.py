"""Releasing a HIP program on a ROCm from other archives: Debian's files, laid out as AMD's are."""

import io
import json
import tarfile
from datetime import UTC, datetime

import pytest
import zstandard
from debian.deb822 import Deb822

from rocsmith.formats.archives import deb_control
from rocsmith.formats.tree import below, is_regular, lay, remove
from rocsmith.lock.stack import LockedStack
from rocsmith.spec.fields import LIBRARIES
from tests.lock.archive import Archive
from tests.support import edit, rocsmith

pytestmark = pytest.mark.matrix

VERSIONED = "opt/rocm-7.2.4"
VERSION = "7.2.4.70204-43~24.04"
SYSTEM = "libdrm-amdgpu1, libedit2, libelf1t64, libffi8, libnuma1, libstdc++6, libz3-4"
TOOLS = "bash, cmake, coreutils, dash, findutils, g++, grep, make, sed"
POSTINST = f"#!/bin/sh\nupdate-alternatives --install /opt/rocm rocm /{VERSIONED} 70204\n"
ONE_FOLDER_UP = 'get_filename_component(_IMPORT_PREFIX "${_IMPORT_PREFIX}" PATH)'
PROJECT = {
    "CMakeLists.txt": """\
cmake_minimum_required(VERSION 3.21)
project(sum LANGUAGES HIP)
add_executable(sum sum.hip)
install(TARGETS sum)
enable_testing()
add_test(NAME adds COMMAND sum)
""",
    "sum.hip": """\
#include <hip/hip_runtime.h>
__global__ void add(int *total) { atomicAdd(total, threadIdx.x); }
int main() {
  int *total, found = -1;
  if (hipMalloc(&total, 4) || hipMemset(total, 0, 4)) return 2;
  add<<<1, 100>>>(total);
  return hipMemcpy(&found, total, 4, hipMemcpyDeviceToHost) || found != 4950;
}
""",
    "recipes/sum/recipe.yaml": """\
name: sum
version: "1.0"
license: MIT
source: {tree: [CMakeLists.txt, sum.hip]}
build: {cmake: {}}
tests:
  installed: {run: $PREFIX/bin/sum, compares: true}
""",
}
STACK = "name: sum\nbased_on: hip-7.2\nrelease: {prefix: /opt/sum, apps: [sum]}\n"
FROM_APT = f"""\
suites:
  runtime: {{url: URL/runtime, suite: stable, keyring: runtime.asc}}
  sdk: {{url: URL/sdk, suite: stable, keyring: sdk.asc}}
roots:
  base: {{suites: [trixie, runtime], essential: true, packages: [apt, mawk, hip-runtime-amd]}}
  apps: {{suites: [trixie, runtime, sdk], packages: [{TOOLS}, hipcc]}}
"""
TARBALL = "{url: URL/rock-7.2.4.tar.zst}"
FROM_A_TARBALL = f"""\
roots:
  base: {{packages: [{SYSTEM}], archives: [{TARBALL}]}}
  apps: {{suites: [trixie], packages: [{TOOLS}, {SYSTEM}], archives: [{TARBALL}]}}
"""
SHIPPED = """\
name: rock
version: "7.2.4"
license: MIT
source: {archives: [{name: rock, url: URL/rock-7.2.4.tar.zst}]}
build:
  root: tools
  script: mkdir -p $DESTDIR/usr/$LIBDIR && cp -a rock/lib/*.so* $DESTDIR/usr/$LIBDIR
files: {common: [usr]}
"""


def packed(top, paths, into="."):
    """Return a .tar.zst of some paths below a folder. It is the same each time."""

    def plain(member):
        return member.replace(mtime=0, uid=0, gid=0, uname="", gname="", deep=False)

    data = io.BytesIO()
    with (
        zstandard.ZstdCompressor(level=1).stream_writer(data, closefd=False) as stream,
        tarfile.open(fileobj=stream, mode="w|") as archive,
    ):
        for path in paths:
            archive.add(top / path, f"{into}/{path}", recursive=False, filter=plain)
    return data.getvalue()


@pytest.fixture(scope="module")
def rocm(services, project, tmp_path_factory):
    """A folder with ROCm's runtime and compiler under VERSIONED."""
    stack = LockedStack.of(project, "hip-7.2")
    packages = [package for package in stack.lock.packages_of("apps") if package.suite != "trixie"]
    with services.cache.scratch() as top:
        for layer in services.roots.unpacked(packages):
            lay(layer / "usr", top, f"/{VERSIONED}")
        prefix = top / VERSIONED
        for path in [*prefix.glob("lib/llvm-22/lib/*.a"), prefix / "share/man"]:
            remove(path)
        lay(prefix / LIBRARIES, prefix, "/lib")
        remove(prefix / LIBRARIES)
        for config in filter(is_regular, list(prefix.glob("lib/cmake/*/*.cmake"))):
            text = config.read_text().replace(LIBRARIES, "lib").replace("../../../../", "../../../")
            config.unlink()
            config.write_text(text.replace(ONE_FOLDER_UP, "", 1))
        tools = services.sandboxes.tools(stack.lock.packages_of("tools"))
        tools = tools.bind(prefix / "lib", "/rocm", writable=True)
        for library in filter(is_regular, list(prefix.glob("lib/lib*.so.*"))):
            command = ["patchelf", "--set-rpath", "$ORIGIN", "--output", "new", library.name]
            tools.run(command, cwd="/rocm").check("patchelf")
            library.with_name("new").replace(library)
        (prefix / "llvm").symlink_to("lib/llvm-22")
        bitcode = next(prefix.glob("lib/**/amdgcn/bitcode"))
        (prefix / "amdgcn").symlink_to(bitcode.parent.relative_to(prefix))
        yield top


def publish(archive, top, paths, *, name, depends, scripts):
    """Publish one package with no shlibs or symbols file."""
    control = f"Package: {name}\nVersion: {VERSION}\nArchitecture: amd64\nDepends: {depends}\n"
    control += "Maintainer: vendor <vendor@localhost>\nDescription: test\n"
    (folder := archive.folder / "control").mkdir(parents=True)
    for file, text in {"control": control, **scripts}.items():
        (folder / file).write_text(text)
        (folder / file).chmod(0o755)
    parts = {
        "debian-binary": b"2.0\n",
        "control.tar.zst": packed(folder, below(folder)),
        "data.tar.zst": packed(top, paths),
    }
    data = b"!<arch>\n"
    for part, content in parts.items():
        data += f"{part:16}{0:<12}{0:<6}{0:<6}{100644:<8}{len(content):<10}`\n".encode()
        data += content + b"\n" * (len(content) % 2)
    stanzas = {"main": [archive.add(control, data)]}
    archive.index("stable", stanzas, datetime(2025, 1, 1, tzinfo=UTC))


@pytest.fixture
def folder(tmp_path):
    for name, text in PROJECT.items():
        (tmp_path / "sum" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "sum" / name).write_text(text)
    (tmp_path / "sum/recipes/stacks").mkdir()
    return tmp_path / "sum"


@pytest.fixture
def from_apt(folder, server, rocm):
    libraries = f"{VERSIONED}/lib/"
    every = list(below(rocm))
    of_runtime = [path for path in every if path.startswith(f"{libraries}lib") and ".so" in path]
    parents = [path for path in every if libraries.startswith(f"{path}/")]
    runtime = Archive(server.folder / "runtime")
    sdk = Archive(server.folder / "sdk", served=".gz", detached=True)
    files, scripts = [*parents, *of_runtime], {"postinst": POSTINST}
    publish(runtime, rocm, files, name="hip-runtime-amd", depends=SYSTEM, scripts=scripts)
    files = [path for path in every if path not in of_runtime]
    publish(sdk, rocm, files, name="hipcc", depends="hip-runtime-amd", scripts={})
    for archive in (runtime, sdk):
        (folder / f"{archive.folder.name}.asc").write_text(archive.public_key)
    (folder / "recipes/stacks/sum.yaml").write_text(STACK + FROM_APT.replace("URL", server.url))
    return folder


@pytest.fixture
def from_a_tarball(folder, server, rocm):
    data = packed(rocm / VERSIONED, below(rocm / VERSIONED))
    (server.folder / "rock-7.2.4.tar.zst").write_bytes(data)
    stack = STACK + FROM_A_TARBALL.replace("URL", server.url)
    (folder / "recipes/stacks/sum.yaml").write_text(stack)
    return folder


def release(folder, formats="deb"):
    locked = rocsmith("lock", cwd=folder)
    assert locked.status == 0, locked.stderr
    return rocsmith("release", "--gfx=gfx1100", f"--format={formats}", "--json", cwd=folder)


def executed(ran):
    assert ran.status == 0, (ran.json["findings"], ran.stderr)
    passed = (case for case in ran.json["cases"] if case["status"] == "pass")
    return {case["workload"] for case in passed if case["evidence"] == "executed"}


def depends(folder):
    (deb,) = (folder / "dist").glob("sum_*.deb")
    return Deb822(deb_control(deb))["Depends"].split(", ")


def record(folder, kind):
    return json.loads((folder / f"dist/rocsmith-sum.{kind}.json").read_text())


def test_a_release_depends_on_the_packages_of_its_archives(from_apt, server):
    assert "sum.installed" in executed(release(from_apt, "deb,oci"))
    assert "hip-runtime-amd (>= 7.2.4.70204)" in depends(from_apt)
    listed = {part["name"]: part for part in record(from_apt, "cdx")["components"]}
    assert "debian" not in json.dumps(listed["hip-runtime-amd"]).lower()
    assert f"{server.url}/runtime" in listed["hip-runtime-amd"]["purl"]
    assert "pkg:deb/debian/hip-runtime-amd" not in json.dumps(record(from_apt, "intoto"))


def test_a_base_that_lacks_the_runtime_is_refused(from_apt):
    edit(from_apt / "recipes/stacks/sum.yaml", "mawk, hip-runtime-amd", "mawk")
    assert set(release(from_apt).codes) == {"library-unresolved"}


def test_a_release_runs_on_the_tarball_in_its_base(from_a_tarball, server):
    assert "sum.installed" in executed(release(from_a_tarball, "deb,oci"))
    assert "rock-7.2.4" in {part["name"] for part in record(from_a_tarball, "cdx")["components"]}
    assert f"{server.url}/rock-7.2.4.tar.zst" in json.dumps(record(from_a_tarball, "intoto"))


def test_a_release_ships_the_libraries_of_a_tarball(from_a_tarball, server):
    folder, tarball = from_a_tarball, TARBALL.replace("URL", server.url)
    edit(folder / "recipes/stacks/sum.yaml", f", archives: [{tarball}]}}\n  apps", "}\n  apps")
    edit(folder / "recipes/sum/recipe.yaml", "build:", "requires: [rock]\nbuild:")
    (folder / "recipes/rock").mkdir()
    (folder / "recipes/rock/recipe.yaml").write_text(SHIPPED.replace("URL", server.url))
    assert "sum.installed" in executed(release(folder))
