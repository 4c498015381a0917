"""Packages that are named and shaped as a distribution's own, judged by its tools."""

import re
import shutil
import tarfile
from types import SimpleNamespace

import pytest

from rocsmith.formats import elf
from rocsmith.formats.tree import Tree, lay
from rocsmith.subjects import packages
from tests.demo import write_demo
from tests.packaging.test_packages import REBUILD, lint
from tests.stacks import base_root
from tests.support import TOP, add_recipe, edit, rocsmith, set_release, tar

matrix = pytest.mark.matrix
CMAKE = """
cmake_minimum_required(VERSION 3.16)
project({name} C)
include(GNUInstallDirs)
add_library({name} SHARED {name}.c)
set_target_properties({name} PROPERTIES SOVERSION 1 VERSION 1.0)
target_include_directories({name} PRIVATE ${{CMAKE_SOURCE_DIR}}/../extra)
target_link_libraries({name} PRIVATE m)
install(TARGETS {name} EXPORT {name}-config)
install(EXPORT {name}-config DESTINATION ${{CMAKE_INSTALL_LIBDIR}}/cmake/{name})
"""
CHANGELOG = """\
wave (1.0-3) unstable; urgency=medium

  * Take the cosine.

 -- A Maintainer <a@example.org>  Thu, 01 Jan 2026 00:00:00 +0000
"""
LIBRARIES = "usr/lib/x86_64-linux-gnu"


def add_library(folder, name, **keys):
    """A library with a second source, whose header it includes."""
    code = f"#include <math.h>\n#include <extra.h>\ndouble {name}(double x) {{ return F(x); }}\n"
    archives = {
        name: {"CMakeLists.txt": CMAKE.format(name=name), f"{name}.c": code, "COPYING": "Ours.\n"},
        "extra": {"extra.h": "#define F sin\n", "LICENSE": "Theirs.\n"},
    }
    source = {"archives": [{"name": archive, "file": f"{archive}.tar.xz"} for archive in archives]}
    source["patches"] = [{"file": "cos.patch", "folder": "extra"}]
    add_recipe(folder, name, source=source, **keys)
    for archive, files in archives.items():
        members = [(f"{archive}-1.0/{path}", text.encode()) for path, text in files.items()]
        (folder / f"recipes/{name}/{archive}.tar.xz").write_bytes(tar(members))
    patch = "--- a/extra.h\n+++ b/extra.h\n@@ -1 +1 @@\n-#define F sin\n+#define F cos\n"
    (folder / f"recipes/{name}/cos.patch").write_text(patch)


def release(out, cwd, *options):
    ran = rocsmith("release", *options, "--out", out, "--json", cwd=cwd)
    assert ran.status == 0, ran.stderr + ran.stdout
    return ran.json


@pytest.fixture(scope="module")
def wave(services, tmp_path_factory):
    folder = write_demo((top := tmp_path_factory.mktemp("wave")) / "project")
    about = {
        "summary": "library for waves",
        "description": "It gives the height of a wave at any time.",
    }
    add_library(
        folder,
        "wave",
        build={"root": "tools", "cmake": {"folder": "wave"}, "needs": {"deb": ["cmake"]}},
        files={
            "common": [f"{LIBRARIES}/*.so.*"],
            "development": [f"{LIBRARIES}/*.so", f"{LIBRARIES}/cmake"],
        },
        distribution={
            "source": "wave",
            "homepage": "https://example.org/wave",
            "changelog": "changelog",
            "common": {"name": "libwave1"} | about,
            "development": {"name": "libwave-dev"} | about,
        },
    )
    (folder / "recipes/wave/changelog").write_text(CHANGELOG)
    set_release(folder, "rocm-7.2", recipes=["wave"], prefix="/usr", summary="Waves", overrides={})
    release(top / "out", folder, "--format", "deb,rpm,arch,source")
    return SimpleNamespace(out=top / "out", project=folder, names=["wave"])


@pytest.fixture(scope="module")
def fft(services, tmp_path_factory):
    out = tmp_path_factory.mktemp("fft")
    report = release(out, TOP, "--stack", "fft", "--format", "deb,source")
    yield SimpleNamespace(out=out, names=["rocfft", "hipfft"], report=report)
    shutil.rmtree(out)


@pytest.fixture
def maintainer(services, checkers, scratch):
    """Runs a script as the owner of a sid root, with no network. The release is in /in."""
    lay(base_root(services, checkers, "maintainer").top, root := scratch / "root")
    shutil.copytree(root / "var/lib/dpkg", scratch / "dpkg")
    shutil.rmtree(root / "var/lib/dpkg")
    (scratch / "dpkg").rename(root / "var/lib/dpkg")
    for name in ("in", "other", "job"):
        (root / name).mkdir()

    def run(script, out, other=None):
        sandbox = services.sandboxes.sandbox(Tree(root))
        # makepkg refuses to run as root.
        as_user = sandbox.bind(run.job, "/job", writable=True)
        sandbox = (as_user if "makepkg" in script else sandbox.as_owner()).bind(out, "/in")
        sandbox = sandbox.bind(other or out, "/other").setting({"FAKEROOTDONTTRYCHOWN": "1"})
        return sandbox.run(["sh", "-euc", script], cwd="/job").check(script)

    run.job = root / "job"
    return run


@pytest.fixture(scope="module")
def per_target(services, tmp_path_factory):
    """Another stack under /usr, whose library has a folder for each target."""
    folder = write_demo((top := tmp_path_factory.mktemp("tide")) / "project")
    build = {"root": "tools", "cmake": {"folder": "tide"}, "per_target": True}
    add_library(folder, "tide", build=build, files={"target": [f"{LIBRARIES}/{{gfx}}"]})
    set_release(folder, "rocm-7.2", name="tide", recipes=["tide"], prefix="/usr")
    release(top / "out", folder, "--format", "deb", "--gfx", "gfx90a,gfx1102")
    return top / "out"


def consumer(package, target, call, *options):
    return f"""
        mkdir {package}; cd {package}; echo '{call}' >main.c
        echo 'cmake_minimum_required(VERSION 3.21)
            project(user C CXX)
            find_package({package} REQUIRED)
            add_executable(main main.c)
            target_link_libraries(main {target})' >CMakeLists.txt
        cmake . {" ".join(options)}; make; ./main; ldd main; cd ..
    """


def test_the_packages_have_their_own_names_and_the_tarballs_are_upstreams(wave, services):
    names = {path.name for path in wave.out.iterdir()}
    debs = {f"libwave{suffix}_1.0-3_amd64.deb" for suffix in ("1", "-dev", "1-dbgsym")}
    assert debs | {"wave_1.0-3.dsc"} <= names
    for ours, theirs in {"orig": "wave", "orig-extra": "extra"}.items():
        given = (wave.project / f"recipes/wave/{theirs}.tar.xz").read_bytes()
        assert (wave.out / f"wave_1.0.{ours}.tar.xz").read_bytes() == given
    with tarfile.open(wave.out / "wave_1.0-3.debian.tar.xz") as debian:
        assert {"debian/watch", "debian/copyright", "debian/patches/series"} < {*debian.getnames()}
        assert debian.extractfile("debian/changelog").read().decode() == CHANGELOG
    library, symbols = (
        packages.unpack(services.cache, services.sandboxes, next(wave.out.glob(f"{name}_*.deb")))
        for name in ("libwave1", "libwave1-dbgsym")
    )
    files = (library / LIBRARIES / "libwave.so.1.0", *symbols.rglob("*.debug"))
    assert [bool(elf.extent(file, ".symtab")[1]) for file in files] == [False, True]


def test_a_changelog_of_another_version_is_refused(wave, tmp_path):
    folder = shutil.copytree(wave.project, tmp_path / "project")
    edit(folder / "recipes/wave/changelog", "1.0-3", "0.9-1")
    ran = rocsmith("plan", cwd=folder)
    assert ran.status == 2
    assert "0.9-1" in ran.stderr


@matrix
@pytest.mark.parametrize("stack", ["wave", "fft"])
def test_sids_lintian_finds_no_error_and_no_override(request, services, checkers, stack):
    script = "lintian --no-override --fail-on error lib*.deb " + " ".join(
        f"{name}_*.dsc" for name in request.getfixturevalue(stack).names
    )
    done = lint(services, checkers, request.getfixturevalue(stack).out, script, "review")
    assert done.status == 0, done.tail
    assert re.findall(r"(?m)^E: .*", done.output) == [], done.tail


@matrix
@pytest.mark.parametrize("kind", REBUILD)
def test_a_source_package_rebuilds_with_its_patch(wave, maintainer, services, kind):
    maintainer(REBUILD[kind].format("wave"), wave.out)
    made = [path for path in maintainer.job.rglob("libwave1[_-]1*") if packages.is_package(path)]
    (package,) = made
    (library,) = packages.unpack(services.cache, services.sandboxes, package).rglob("*.so.1.0")
    assert b"\0cos\0" in library.read_bytes()


@matrix
def test_two_stacks_install_under_usr_and_cmake_finds_both(wave, per_target, maintainer):
    script = "dpkg -i /in/libwave*.deb /other/*.deb"
    for name, options in {"wave": "", "tide": "-DGPU_TARGETS=gfx90a"}.items():
        call = f"double {name}(double); int main() {{ return {name}(0) != 1; }}"
        script += consumer(name, name, call, options)
    assert "/gfx90a/libtide.so.1" in maintainer(script, wave.out, per_target)


@matrix
def test_hipfft_passes_installs_beside_another_stack_and_is_found(fft, per_target, maintainer):
    assert {(case["workload"], case["status"]) for case in fft.report["cases"]} == {
        ("hipfft-source.transform", "pass")
    }
    script = "dpkg -i /in/*.deb /other/*.deb; dpkg -s libhipfft0"
    call = "int hipfftGetVersion(int *); int main() { int v; return hipfftGetVersion(&v); }"
    said = maintainer(script + consumer("hipfft", "hip::hipfft", call), fft.out, per_target)
    assert re.search("X-ROCm-GPU-Architecture: .*gfx1100", said, re.IGNORECASE)


@matrix
@pytest.mark.parametrize("name", ["hipfft", "rocfft"])
def test_the_fft_packages_rebuild_with_no_network(fft, maintainer, name):
    needed = "dpkg -i /in/librocfft*.deb; " if name == "hipfft" else ""
    maintainer(needed + REBUILD["deb"].format(name), fft.out)
    made = {path.name.partition("_")[0] for path in maintainer.job.glob("*.deb")}
    assert made == {f"lib{name}{suffix}" for suffix in ("0", "-dev", "0-dbgsym")}
