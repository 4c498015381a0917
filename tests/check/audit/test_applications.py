"""Other people's binaries, wherever they lie in a subject."""

import struct
from dataclasses import replace
from pathlib import Path

import msgpack
import pytest

from rocsmith.check.audit.audit import Audit
from rocsmith.formats import elf
from rocsmith.formats.tree import is_regular
from rocsmith.libraries.miopen.library import MIOPEN
from rocsmith.libraries.registry import hip_runtime
from tests.support import LIBRARIES, PREFIX, deb, own, remove, rocsmith

SCRIPT = """
    printf '#include <hip/hip_runtime.h>\\n__global__ void k() {}' >/tmp/k.hip
    echo 'int main() {}' >/tmp/main.c
    hipcc -fPIC -c /tmp/k.hip -o /tmp/k.o --offload-arch=gfx90a
    hipcc -shared /tmp/k.o -o libapp.so
    hipcc -shared -fPIC /tmp/k.hip -o libsmall.so --offload-arch=gfx1102 --offload-compress
    clang-22 /tmp/main.c /tmp/k.o -lamdhip64 -o program
    llvm-ar-22 rc libstatic.a /tmp/k.o
    hipcc --genco /tmp/k.hip --offload-arch=gfx90a -o kernel.bin
    c() { echo "$1" | clang-22 -shared -fPIC -xc - -xnone -Wl,--no-as-needed -o $2 $3; }
    c 'int gone(); int f() { return gone(); }' undefined.so -lamdhip64
    c 'int PyFoo(); int f() { return PyFoo(); }' module.so -lamdhip64
    c '' /tmp/libabsent.so -Wl,-soname,libabsent.so.1
    c '' plain.so /tmp/libabsent.so
    c 'const char *a = "x", *b = "librocfft.so.0";' opens.so -lamdhip64
"""
MISSING = "code-object-missing-for-target"
SITE = "/srv/venv/lib/python3.13/site-packages"


@pytest.fixture(scope="module")
def made(inputs):
    with inputs.services.cache.scratch() as folder:
        sandbox = inputs.sandbox("build").bind(folder, "/out", writable=True)
        sandbox.run(["sh", "-euc", SCRIPT], cwd="/out").check("hipcc")
        yield {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.fixture
def judged(project, breakable):
    """Add files to a copy of the installed stack, and return its errors for a target."""
    own(breakable, "/etc/ld.so.conf.d/rocm.conf").write_text(f"{LIBRARIES}\n")

    def judged(files, gfx="gfx1102"):
        for path, content in files.items():
            own(breakable, path).write_bytes(content)
        found = Audit(replace(breakable), project.targets).findings(project.targets.parse(gfx))
        # The build root's glibc is newer than the stack's.
        return [
            (f.code, f.message) for f in found if f.severity == "error" and "GLIBC" not in f.message
        ]

    return judged


@pytest.mark.parametrize("name", ["libapp.so", "program", "libstatic.a", "kernel.bin"])
def test_device_code_is_found_in_any_kind_of_file_of_a_root(judged, made, name):
    ((code, message),) = judged({f"/srv/app/{name}": made[name]})
    assert code == MISSING
    assert f"{'/srv/app' if name == 'kernel.bin' else name} lacks gfx1102" in message
    assert not any("app" in text or name in text for _, text in judged({}, "gfx90a"))


def test_a_compressed_bundle_needs_a_runtime_that_knows_the_form(judged, made, breakable):
    assert judged({"/srv/app/libsmall.so": made["libsmall.so"]}) == []
    runtime = breakable.tree.host(path := breakable.tree.resolve(hip_runtime(breakable)))
    found = judged({path: runtime.read_bytes().replace(b"CCOB", b"none")})
    assert {code for code, _ in found} == {"offload-bundle-unreadable"}
    assert any("libsmall.so" in message for _, message in found)


def test_the_audit_names_the_override_that_fits_a_card(project, installed):
    found = Audit(installed, project.targets).findings(project.targets.parse("gfx1101,gfx1152"))
    fixes = {fault.target: fault.fix for fault in found if fault.code == "tensile-library-missing"}
    assert "HSA_OVERRIDE_GFX_VERSION=11.0.0" in fixes["gfx1101"]
    assert "no other target's code" in fixes["gfx1152"]


@pytest.mark.parametrize(
    ("files", "code", "detail"),
    [
        ({"/srv/a.so": "undefined.so"}, "library-unresolved", "a.so uses gone, which none"),
        ({"/srv/a.so": "opens.so"}, "dlopen-name-missing", "a.so opens librocfft.so.0"),
        (
            {f"{SITE}/p/a.so": "module.so", f"{SITE}/p/b.so": "plain.so"},
            "library-unresolved",
            "b.so needs libabsent",
        ),
        ({f"{SITE}/p/a.so": "module.so", f"{SITE}/other/b.so": "plain.so"}, None, None),
    ],
)
def test_linking_is_checked_around_rocm_and_nowhere_else(judged, made, files, code, detail):
    found = judged({path: made[name] for path, name in files.items()})
    assert [(name, detail in text) for name, text in found] == ([(code, True)] if code else [])


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (b"", "library-damaged"),
        (slice(100_000), "library-damaged"),
        (None, "library-damaged"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git-lfs-pointer"),
    ],
)
def test_a_damaged_miopen_fails_the_audit_and_the_smoke_test(
    installed, breakable, scratch, content, code
):
    path = MIOPEN.find(installed)
    if content is None:
        remove(breakable, path)
    else:
        data = (
            installed.tree.host(path).read_bytes()[content]
            if isinstance(content, slice)
            else content
        )
        own(breakable, path).write_bytes(data)
        (staged := scratch / "staged" / path[1:]).parent.mkdir(parents=True)
        staged.write_bytes(data)
        options = ("--base", installed.tree.top, "--gfx", "gfx1102", "--json")
        assert rocsmith("smoke", scratch / "staged", *options).codes == [code]
    assert code in rocsmith("audit", breakable.tree.top, "--json").codes


@pytest.mark.parametrize("command", ["audit", "smoke"])
def test_a_subject_that_adds_nothing_is_no_pass(installed, tmp_path, command):
    (tmp_path / "usr/share").mkdir(parents=True)
    (tmp_path / "usr/share/module.py").touch()
    ran = rocsmith(command, tmp_path, "--base", installed.tree.top, "--gfx", "gfx1102")
    assert ran.status == 2
    assert "adds nothing to check" in ran.stderr


def test_debug_files_link_loops_and_folders_for_each_target_raise_nothing(judged, breakable):
    tensile = breakable.tree.host(f"{LIBRARIES}/rocblas/5/library")
    tensile.rename(moved := tensile.with_name("gfx1102"))
    tensile.mkdir()
    moved.rename(tensile / "gfx1102")
    for loop in ("/opt/rocm", f"{LIBRARIES}/loop"):
        (breakable.tree.top / loop[1:]).symlink_to(loop)
    assert judged({f"/usr/lib/debug{LIBRARIES}/libMIOpen.so.1.0-1.x86_64.debug": b""}) == []


@pytest.mark.parametrize("make", [Path.mkdir, lambda path: path.symlink_to("gone")])
def test_a_database_that_is_no_file(judged, breakable, make):
    remove(breakable, database := f"{PREFIX}/share/miopen/db/gfx1102.kdb")
    make(breakable.tree.top / database[1:])
    assert [code for code, _ in judged({})] == ["system-db-unreadable"]


def test_a_renamed_library_answers_to_its_soname_as_in_pytorch(judged, breakable, inputs):
    folder = breakable.tree.host(LIBRARIES)
    real = breakable.tree.host(f"{LIBRARIES}/libamd_comgr.so.3")
    real.rename(folder / "libamd_comgr.so")
    (folder / "libamd_comgr.so.3").unlink()
    sandbox = inputs.sandbox("tools").bind(folder, "/files", writable=True)
    for file in [file for file in folder.glob("lib*.so*") if is_regular(file)]:
        if "libamd_comgr.so.3" in elf.dynamic(file).needed:
            own(breakable, f"{LIBRARIES}/{file.name}")
            renaming = ("--replace-needed", "libamd_comgr.so.3", "libamd_comgr.so")
            sandbox.run(["patchelf", *renaming, f"/files/{file.name}"]).check("patchelf")
    assert judged({}) == []


def test_a_kpack_library_is_judged_by_its_archives(judged, made, inputs, scratch):
    (work := scratch / "work").mkdir()
    (work / "in.so").write_bytes(made["libapp.so"])
    reference = {
        "kernel_name": "lib/libapp.so",
        "kpack_search_paths": ["../.kpack/a_@GFXARCH@.kpack"],
    }
    (work / "ref").write_bytes(msgpack.packb(reference))
    command = ["llvm-objcopy-22", "--add-section=.rocm_kpack_ref=ref", "in.so", "out.so"]
    inputs.sandbox("build").bind(work, "/w", writable=True).run(command, cwd="/w").check("objcopy")
    ((code, message),) = judged({"/srv/lib/libapp.so": (work / "out.so").read_bytes()})
    assert code == MISSING
    assert "a_*.kpack" in message
    table = msgpack.packb({"toc": {"lib/libapp.so#0": {"gfx1102": {"ordinal": 0}}}})
    archive = struct.pack("<4sIQ", b"KPAK", 1, 16) + table
    assert judged({"/srv/.kpack/a_gfx1102.kpack": archive}) == []
    assert "library-damaged" in dict(judged({"/srv/.kpack/a_gfx1102.kpack": archive[:-3]}))


def test_spirv_serves_any_target_where_the_runtime_can_compile_it(tmp_path, breakable, judged):
    name = b"hip-spirv64-amd-amdhsa--amdgcnspirv"
    bundle = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<QQQQ", 1, 96, 4, len(name)) + name
    (tmp_path / "a.deb").write_bytes(deb("", [("usr/share/a/k.co", bundle.ljust(100, b"\0"))]))
    assert rocsmith("audit", tmp_path / "a.deb", "--gfx", "gfx1201").status == 0
    remove(breakable, f"{LIBRARIES}/libamd_comgr*")
    assert "cannot compile" in dict(judged({"/srv/k.co": bundle.ljust(100, b"\0")}))[MISSING]


def test_own_findings_come_first_and_each_card_names_what_stops_it(installed, made, tmp_path):
    control = "Package: app\nX-ROCm-GPU-Architecture: gfx90a gfx942\n"
    (tmp_path / "app.deb").write_bytes(deb(control, [("usr/lib/libapp.so", made["libapp.so"])]))
    options = ("--base", installed.tree.top, "--env", f"LD_LIBRARY_PATH={LIBRARIES}", "--json")
    report = rocsmith("audit", tmp_path / "app.deb", *options).json
    stopped = {card["target"]: card["stopped_by"] for card in report["cards"]}
    assert stopped["gfx90a"] == []
    assert stopped["gfx1102"] == ["libapp.so"]
    assert [library["library"] for library in report["libraries"]] == ["libapp.so"]
    declared = [f["target"] for f in report["findings"] if f["code"] == "declared-target-missing"]
    assert declared == ["gfx942"]


def test_a_stack_as_a_base_judges_a_target_that_it_does_not_support(packaged, made, tmp_path):
    (tmp_path / "app.deb").write_bytes(deb("", [("usr/lib/libapp.so", made["libapp.so"])]))
    options = ("--base", "stack:rocm-7.2", "--gfx", "gfx1102,gfx1152", "--json")
    findings = rocsmith("audit", tmp_path / "app.deb", *options).json["findings"]
    assert {f["target"] for f in findings if f["code"] == MISSING} == {"gfx1102", "gfx1152"}


@pytest.mark.matrix
def test_apt_installs_a_package_with_its_depends_or_says_why_not(services, made, tmp_path):
    def audit(depends):
        control = "Package: app\nVersion: 1\nArchitecture: amd64\n"
        control += f"Maintainer: a\nDescription: a\nDepends: {depends}\n"
        members = [("./usr", None), ("./usr/lib", None), ("./usr/lib/k.hsaco", made["kernel.bin"])]
        (tmp_path / "app.deb").write_bytes(deb(control, members))
        return rocsmith("audit", tmp_path / "app.deb", "--base", "debian:trixie", "--json")

    sound = audit("libnuma1")
    assert sound.status == 0
    assert any(p.startswith("libnuma1=") for p in sound.json["packages"])
    lacking = audit("libamdhip64-99")
    assert lacking.codes == ["dependency-unsatisfiable"]
    assert "libamdhip64-99" in lacking.stdout
