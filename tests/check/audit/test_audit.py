"""The installed packages pass the audit. Each test breaks a copy, and checks the finding."""

import os
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from rocsmith.check.audit.audit import Audit
from rocsmith.formats import elf
from rocsmith.libraries.miopen.library import MIOPEN
from tests.support import LIBRARIES, PREFIX, deb, own, remove, rocsmith

TENSILE = f"{LIBRARIES}/rocblas/5/library"
SYSROOT = f"{PREFIX}/share/sysroot/usr"
DATABASES = f"{PREFIX}/share/miopen/db"
KDB = f"{DATABASES}/gfx1102.kdb"


@pytest.fixture
def found(project, breakable):
    """The findings for the copy as it is now, as {code: all of their messages}."""

    def found(gfx="gfx1102", **environment):
        subject, messages = replace(breakable, environment=environment), {}
        for fault in Audit(subject, project.targets).findings(project.targets.parse(gfx)):
            messages[fault.code] = messages.get(fault.code, "") + fault.message
        return messages

    return found


@pytest.fixture
def tool(inputs, breakable):
    """Run a program of a locked root on a file of the copy."""

    def tool(root, path, *command):
        file = own(breakable, path)
        sandbox = inputs.sandbox(root).bind(file.parent, "/files", writable=True)
        sandbox.run([*command, f"/files/{file.name}"]).check(command[0])

    return tool


def only(found, code):
    assert list(found) == [code]
    return found[code]


def rewrite(subject, path, old, new):
    file = own(subject, path)
    assert old in file.read_bytes()
    file.write_bytes(file.read_bytes().replace(old, new))


def sql(subject, statement):
    with closing(sqlite3.connect(own(subject, KDB))) as database, database:
        database.execute(statement)


def test_a_sound_tree_has_no_finding_and_its_targets_are_shown(project, installed, gfx1102):
    done = Audit(installed, project.targets)
    assert done.findings([gfx1102]) == ()
    rocblas, kernels = done.coverage
    assert kernels.targets == ("gfx1102", "gfx11-generic")
    assert len(rocblas.targets) == 14
    assert rocblas.partial == ()
    assert rocblas.tensile == ("gfx1102",)
    assert done.default_targets == (gfx1102,)


@pytest.mark.parametrize(
    ("pattern", "code", "detail"),
    [
        (f"{LIBRARIES}/libz3*", "library-unresolved", "libLLVM.so.22.1 needs libz3.so.4"),
        (f"{LIBRARIES}/libamdhip64.so", "dlopen-name-missing", "opens libamdhip64.so"),
        (f"{SYSROOT}/include/c++", "jit-cxx-headers-missing", "type_traits"),
        (f"{SYSROOT}/lib/gcc", "jit-cxx-headers-missing", "GCC installation"),
        (f"{SYSROOT}/include/math.h", "jit-cxx-headers-missing", "math.h"),
        (f"{SYSROOT}/include/rocrand", "jit-rocm-headers-missing", "rocrand_xorwow.h"),
        (f"{TENSILE}/*lazy_gfx1102.dat", "tensile-library-missing", "no index for gfx1102"),
        (
            f"{TENSILE}/*_HH_HPA*gfx1102.dat",
            "tensile-library-missing",
            "lacks TensileLibrary_Type_HH",
        ),
        (f"{TENSILE}/*_HH_HPA*gfx1102.co", "tensile-library-missing", "lacks the code of"),
        (f"{DATABASES}/gfx908.tn.model", "heuristic-model-missing", "gfx908.tn.model"),
        (KDB, "system-db-missing", "gfx1102_16.kdb"),
    ],
)
def test_a_missing_file_is_named(found, breakable, pattern, code, detail):
    remove(breakable, pattern)
    assert detail in only(found(), code)


@pytest.mark.parametrize("gfx", ["gfx1152", "gfx940", "gfx1250"])
def test_a_target_that_was_not_built_is_named_with_the_library(found, gfx):
    messages = found(gfx)
    assert f"librocblas.so.5 lacks {gfx}" in messages["code-object-missing-for-target"]
    assert f"no code for {gfx}" in messages["tensile-library-missing"]


def test_a_served_card_is_judged_by_the_code_that_it_runs(found):
    assert "no code for gfx1030" in found("gfx1031")["tensile-library-missing"]


def test_a_library_with_code_for_other_features_or_in_part_is_told_apart(
    found, project, inputs, breakable, tmp_path
):
    source = "#include <hip/hip_runtime.h>\n__global__ void NAME() {}"
    script = (
        'printf %s "$SOURCE" >/tmp/k.hip\n'
        "hipcc -fPIC -c /tmp/k.hip -DNAME=a -o /tmp/a.o --offload-arch=gfx90a:xnack+,gfx1102\n"
        "hipcc -fPIC -c /tmp/k.hip -DNAME=b -o /tmp/b.o --offload-arch=gfx90a:xnack+\n"
        "clang-22 -shared /tmp/a.o /tmp/b.o -o /out/librocdemo.so.1 "
        "/out/libamdhip64.so.7 -Wl,-rpath,'$ORIGIN'"
    )
    sandbox = inputs.sandbox("build").bind(breakable.tree.host(LIBRARIES), "/out", writable=True)
    sandbox.setting({"SOURCE": source}).run(["sh", "-ec", script]).check("hipcc")
    assert "lacks gfx1102 in 1 of its 2" in only(found(), "code-object-missing-for-target")
    assert "librocdemo.so.1 has gfx90a:xnack+, and" in found("gfx90a")["target-id-mismatch"]
    assert "target-id-mismatch" not in found("gfx90a:xnack+")
    demo = next(e for e in Audit(breakable, project.targets).coverage if "demo" in e.library)
    assert demo.targets == ("gfx90a:xnack+",)
    assert demo.partial == ("gfx1102",)

    # In a package, a library is audited for its device code, whatever its name.
    code = breakable.tree.host(f"{LIBRARIES}/librocdemo.so.1").read_bytes()
    (tmp_path / "app.deb").write_bytes(deb("", [("usr/lib/app/plugin.so", code)]))
    ran = rocsmith("audit", tmp_path / "app.deb", "--json")
    assert [library["library"] for library in ran.json["libraries"]] == ["plugin.so"]
    assert {"target-id-mismatch", "code-object-missing-for-target"} <= set(ran.codes)


@pytest.mark.parametrize(
    "file",
    [
        f"{TENSILE}/Kernels.so-000-gfx1102.hsaco",
        f"{PREFIX}/share/rocsmith/kernels/gfx1102/lstm.hsaco",
    ],
)
def test_a_stripped_code_object(found, tool, file):
    tool("build", file, "llvm-strip-22")
    assert os.path.split(file)[1] in only(found(), "code-object-stripped")


def test_a_symbol_version_that_is_too_new(found, inputs, breakable):
    newer = inputs.services.roots.root(inputs.lock, "build").host(
        "/usr/lib/x86_64-linux-gnu/libtinfo.so.6"
    )
    own(breakable, f"{LIBRARIES}/libtinfo.so.6").write_bytes(newer.read_bytes())
    assert "libtinfo.so.6 needs GLIBC_2.42" in only(found(), "library-unresolved")


def test_an_executable_stack(found, tool):
    tool("tools", f"{LIBRARIES}/libroctx64.so.4", "patchelf", "--set-execstack")
    assert "libroctx64.so.4" in only(found(), "executable-stack")


def test_a_runpath_into_the_build_folder(found, tool):
    tool("tools", f"{LIBRARIES}/libroctx64.so.4", "patchelf", "--set-rpath", "/builddir/build/lib")
    assert "/builddir/build/lib" in only(found(), "build-path-leak")


def test_headers_that_comgr_and_miopen_carry_themselves_are_not_asked_for(found, breakable):
    def plant(path, text):
        start, _ = elf.extent(file := own(breakable, path), ".rodata")
        with file.open("r+b") as opened:
            opened.seek(start)
            opened.write(text)

    remove(breakable, SYSROOT)
    own(breakable, f"{PREFIX}/include/hip/hip_runtime.h").touch()
    remove(breakable, KDB)
    assert {"jit-cxx-headers-missing", "jit-rocm-headers-missing"} <= set(found())
    plant(f"{LIBRARIES}/libamd_comgr.so.3", b"#define _LIBCPP_TYPE_TRAITS\n")
    plant(MIOPEN.find(breakable), b"#define ROCRAND_XORWOW_H_\n")
    remove(breakable, f"{PREFIX}/share/rocsmith/defaults/hip.json")
    assert set(found()) == {"system-db-missing"}


def test_a_miopen_without_its_model_reader(found, breakable):
    rewrite(breakable, MIOPEN.find(breakable), b"fdeep", b"other")
    remove(breakable, KDB)
    assert set(found()) == {"heuristics-disabled", "system-db-missing"}


def test_a_model_is_judged_by_the_reader_in_the_library(found, inputs, breakable):
    upstream = inputs.services.roots.root(inputs.lock, "upstream")
    name = "gfx908_ConvAsm1x1U_encoder.ktn.model"
    own(breakable, f"{DATABASES}/{name}").write_text(upstream.text(f"/usr/share/miopen/db/{name}"))
    message = only(found(), "model-reader-mismatch")
    assert all(part in message for part in (name, "Keras 2 layout", "LSTM layers", "Lost: "))
    assert "gfx908.tn.model" not in message

    # Replace two strings, so that the reader looks like one from before frugally-deep 0.16.
    rewrite(breakable, MIOPEN.find(breakable), b"batch_shape\0", b"other_shape\0")
    old = b"batch_input_shape\0lstm_layer\0".ljust(42, b"\0")
    rewrite(breakable, MIOPEN.find(breakable), b"tensor_shape_variable needs to be an array", old)
    message = found()["model-reader-mismatch"]
    assert "gfx908.tn.model has the Keras 3 layout, where the reader takes Keras 2" in message
    assert name not in message


def test_models_where_miopen_does_not_look(found):
    message = found(MIOPEN_SYSTEM_DB_PATH="/opt/elsewhere")["heuristic-model-missing"]
    assert f"/opt/elsewhere lacks gfx908.tn.model. MIOpen does not look in {DATABASES}" in message


def test_a_truncated_model(found, breakable):
    os.truncate(own(breakable, f"{DATABASES}/gfx908.tn.model"), 1000)
    assert "not a model in JSON" in only(found(), "model-reader-mismatch")


def test_pointer_files(found, breakable):
    own(breakable, KDB).write_text("version https://git-lfs.github.com/spec/v1\nsize 1\n")
    own(breakable, f"{DATABASES}/gfx90a.kdb.bz2.dvc").write_text("outs:\n- md5: 0\n")
    assert "gfx1102.kdb, gfx90a.kdb.bz2.dvc" in only(found(), "git-lfs-pointer")


@pytest.mark.parametrize(
    ("statement", "code", "detail"),
    [
        ("PRAGMA journal_mode=WAL", "system-db-unreadable", "WAL mode"),
        ("ALTER TABLE kern_db DROP COLUMN kernel_hash", "system-db-unreadable", "kernel_hash"),
        ("UPDATE kern_db SET kernel_blob = x'00'", "system-db-unreadable", "checksum"),
        ("UPDATE rocsmith_stamp SET miopen = 'another'", "kernel-db-stale", "stamp"),
    ],
)
def test_a_changed_kernel_database(found, breakable, statement, code, detail):
    sql(breakable, statement)
    assert detail in only(found(), code)


def test_a_truncated_kernel_database(found, breakable):
    os.truncate(own(breakable, KDB), 50_000)
    assert "corrupt" in only(found(), "system-db-unreadable")


def test_a_kernel_database_under_another_targets_name(found, breakable):
    own(breakable, KDB).rename(own(breakable, f"{DATABASES}/gfx1101.kdb"))
    assert (
        "gfx1101.kdb has kernels for gfx1102" in found("gfx1101")["code-object-missing-for-target"]
    )


def test_the_stamp_survives_packaging_tools(found, breakable, tool):
    before = elf.build_digest(breakable.tree.host(MIOPEN.find(breakable)))
    tool("tools", MIOPEN.find(breakable), "patchelf", "--add-needed", "libm.so.6")
    assert elf.build_digest(breakable.tree.host(MIOPEN.find(breakable))) == before


def test_libraries_of_two_releases(found, inputs_64, breakable):
    (old,) = (
        package
        for package in inputs_64.lock.root("upstream")
        if package.name == "libhiprtc-builtins6"
    )
    (files,) = inputs_64.services.roots.unpacked(inputs_64.lock.dated([old]))
    library = next(files.rglob("libhiprtc-builtins.so.6.*"))
    own(breakable, f"{LIBRARIES}/{library.name}").write_bytes(library.read_bytes())
    assert f"6.4: {library.name}; 7.2: " in only(found(), "mixed-rocm-versions")


def test_a_malformed_override(found, breakable):
    assert found(HSA_OVERRIDE_GFX_VERSION="11.0.0") == {}
    own(breakable, "/etc/profile.d/rocm.sh").write_text("export HSA_OVERRIDE_GFX_VERSION=gfx1100\n")
    message = only(found(HSA_OVERRIDE_GFX_VERSION=""), "gfx-override-invalid")
    assert 'Its environment sets it to ""' in message
    assert 'rocm.sh sets it to "gfx1100"' in message


def test_a_dangling_link_is_an_error_unless_only_a_linker_uses_it(project, breakable, gfx1102):
    for name in ("librocfft.so", "librocsparse.so.1"):
        own(breakable, f"{LIBRARIES}/{name}").symlink_to("gone")
    found = Audit(breakable, project.targets).findings([gfx1102])
    assert [(f.severity, "librocfft" in f.message) for f in found] == [
        ("error", False),
        ("warning", True),
    ]


def test_a_damaged_library_hides_the_systems_sound_one(found, breakable):
    os.truncate(own(breakable, f"{LIBRARIES}/libtinfo.so.6"), 50_000)
    assert "needs libtinfo.so.6" in only(found(), "library-unresolved")
