"""A file's place and name neither hide that it lacks a target, nor fail a sound one."""

import pytest

from rocsmith.api.arguments import subject_request
from rocsmith.check.audit.command import audit_subject
from tests.small import bundle, gcc, library, offload_binary, plant
from tests.stacks import examiner
from tests.support import deb

MISSING = "code-object-missing-for-target"


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    folder = tmp_path_factory.mktemp("libraries")
    return {gfx: library(folder / gfx, gfx).read_bytes() for gfx in ("gfx90a", "gfx1102")}


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    top = plant(tmp_path_factory.mktemp("base"), {"lib64/ld-linux-x86-64.so.2": b""})
    gcc(top / "usr/bin/shell", "int shell_api() {} int main() {}", "-rdynamic")
    return top


@pytest.fixture
def audit(services, project, tmp_path, libraries, base):
    """Audit some files, each of which is described by the target that it has code for."""

    def audit(files, subject=".", gfx="gfx1102"):
        for path, target in files.items():
            plant(tmp_path, {path: bundle(target) if path.endswith(".co") else libraries[target]})
        request = subject_request(project, tmp_path / subject, base, gfx, None)
        return audit_subject(examiner(services, project), request)

    return audit


def verdicts(result):
    return {(found.severity, found.code) for found in result.findings}


@pytest.mark.parametrize(
    ("files", "subject"),
    [
        ({"build/gfx90a/install/lib/libk.so": "gfx90a"}, "build/gfx90a/install"),
        ({"usr/lib/gfx90a/libk.so": "gfx90a"}, "."),
        ({"usr/lib/gfx90a/libk.so": "gfx90a", "usr/lib/gfx1102/libother.so": "gfx1102"}, "."),
        ({"opt/a/gfx90a/libk.so": "gfx90a", "opt/b/gfx1102/libk.so": "gfx1102"}, "."),
        ({"lib/libk_gfx90a.so": "gfx1102", "lib/libk_gfx1102.so": "gfx90a"}, "."),
        ({"gfx90a/lib/libk.so": "gfx90a", "gfx90a/lib/libk_gfx1102.so": "gfx1102"}, "gfx90a"),
    ],
)
def test_a_library_named_for_another_target_fails_without_a_sibling(audit, files, subject):
    result = audit(files, subject)
    assert verdicts(result) == {("error", MISSING)}
    assert next(card for card in result.audited.cards if card.target == "gfx1102").stopped_by


@pytest.mark.parametrize(
    ("other", "own"),
    [
        ("lib/libk_gfx90a.so", "lib/libk_gfx1102.so"),
        ("lib/libk-gfx90a-xnack-.so.1", "lib/libk-gfx110X-dgpu.so.1"),
        ("lib/libk_mi200.so", "lib/libk_navi33.so"),
        ("usr/lib/gfx90a/libk.so", "usr/lib/gfx1102/libk.so"),
        ("usr/lib/gfx90a/libk.so", "usr/lib/libk.so"),
        ("opt/app-gfx90a/lib/libk.so", "opt/app-gfx11-generic/lib/libk.so"),
        ("usr/lib64/rocm/gfx9/lib/libk.so", "usr/lib64/libk.so"),
        ("k/attention_gfx90a.co", "k/attention_gfx1102.co"),
        ("k/gfx90a/attention.co", "k/gfx1102/attention.co"),
        ("k/mi200/attention.co", "k/navi33/attention.co"),
    ],
)
def test_a_sibling_serves_the_target(audit, other, own):
    assert audit({other: "gfx90a", own: "gfx1102"}).findings == ()


@pytest.mark.parametrize("path", ["bin/app", "plugins/libk.so", "share/app/attention.co"])
@pytest.mark.parametrize(("gfx", "found"), [("gfx90a", {("error", MISSING)}), ("gfx1102", set())])
def test_a_prefix_is_read_outside_its_library_folders(audit, path, gfx, found):
    files = {"app/lib/libown.so": "gfx1102", f"app/{path}": gfx}
    assert verdicts(audit(files, "app")) == found


@pytest.mark.parametrize("is_loose", [False, True])
@pytest.mark.parametrize(
    ("major", "targets", "gfx", "is_served"),
    [
        (7, "gfx9-generic", "gfx906", False),
        (7, "gfx9-generic", "gfx906:sramecc-", False),
        (7, "gfx9-generic gfx906", "gfx906", True),
        (7, "gfx9-generic", "gfx900", True),
        (7, "gfx9-4-generic", "gfx942", True),
        (6, "gfx9-generic", "gfx906", True),
    ],
)
def test_hip_7_overlooks_generic_code_that_lacks_a_feature_of_the_card(
    audit, tmp_path, is_loose, major, targets, gfx, is_served
):
    soname = f"libamdhip64.so.{major}"
    runtime = gcc(tmp_path / "usr/lib" / soname, "", "-shared", f"-Wl,-soname,{soname}")
    if is_loose:
        plant(tmp_path, {"usr/share/k/k.co": bundle(*targets.split())})
    else:
        library(tmp_path / "usr/lib/libk.so", *targets.split(), options=[runtime])
    found = audit({}, gfx=gfx).findings
    assert [fault.code for fault in found] == ([] if is_served else [MISSING])
    assert all("HIP 7 does not take gfx9-generic" in fault.message for fault in found)


@pytest.mark.parametrize(("major", "lacking"), [(6, ["gfx9999"]), (7, ["gfx906", "gfx9999"])])
def test_generic_code_meets_a_declared_target_only_if_hip_takes_it(audit, tmp_path, major, lacking):
    soname = f"libamdhip64.so.{major}"
    runtime = gcc(tmp_path / soname, "", "-shared", f"-Wl,-soname,{soname}")
    kernels = library(tmp_path / "libk.so", "gfx9-generic", options=[runtime])
    control = "Package: k\nX-ROCm-GPU-Architecture: gfx900 gfx906 gfx9999\n"
    files = [(f"usr/lib/{file.name}", file.read_bytes()) for file in (runtime, kernels)]
    (tmp_path / "k.deb").write_bytes(deb(control, files))
    found = audit({}, "k.deb", gfx="gfx900").findings
    assert [fault.target for fault in found if fault.code == "declared-target-missing"] == lacking


def test_a_sibling_does_not_serve_a_program_that_is_linked_to_the_other(audit, tmp_path):
    assert audit({"lib/libk_gfx90a.so": "gfx90a", "lib/libk_gfx1102.so": "gfx1102"}).findings == ()
    linking = (f"-L{tmp_path}/lib", "-Wl,-rpath,$ORIGIN", "-lk_gfx90a")
    gcc(tmp_path / "lib/app", "int main() {}", *linking)
    assert verdicts(audit({})) == {("error", MISSING)}
    gcc(tmp_path / "lib/app", "int main() {}", *linking, "-lk_gfx1102")
    assert audit({}).findings == ()


@pytest.mark.parametrize(
    "folder",
    [
        ".cache/pypoetry/virtualenvs/app/lib/python3.13/site-packages/k",
        ".cache/uv/archive-v0/x1/lib/python3.13/site-packages/k",
        ".cache/huggingface/kernels",
        "app/include",
        "app/lib/debug",
    ],
)
def test_a_library_is_judged_wherever_a_program_may_load_it(audit, folder):
    files = {"usr/lib/libown.so": "gfx1102", f"home/user/{folder}/libk.so": "gfx90a"}
    assert verdicts(audit(files)) == {("error", MISSING)}


@pytest.mark.parametrize("cache", [".cache/comgr", ".triton/cache", ".cache/uv/archive-v0/x1/k"])
def test_what_a_cache_has_for_another_card_is_no_fault(audit, cache):
    assert audit({"usr/lib/libown.so": "gfx1102", f"root/{cache}/k.co": "gfx90a"}).findings == ()


@pytest.mark.parametrize(
    ("other", "own", "severity"),
    [
        ("k/attention.co", "k/softmax.co", "error"),
        ("k/gfx1102/attention.co", "k/gfx1102/softmax.co", "error"),
        ("k/gfx90a/attention.co", "k/gfx1102/softmax.co", "warning"),
        ("k/attention_gfx90a.co", "k/softmax_gfx1102.co", "warning"),
        ("site-packages/p/a/attention.co", "site-packages/p/b/softmax.co", "warning"),
    ],
)
def test_a_code_object_is_not_served_by_another_kernels(audit, other, own, severity):
    (found,) = audit({other: "gfx90a", own: "gfx1102"}).findings
    assert found.severity == severity
    assert f"{other} lacks gfx1102" in found.message


def test_the_default_targets_are_those_that_every_code_object_has(audit, tmp_path):
    plant(tmp_path, {"attention.co": bundle("gfx90a", "gfx1102")})
    result = audit({"softmax.co": "gfx1102"}, gfx=None)
    assert [target.name for target in result.targets] == ["gfx1102"]


def with_offloading(out, content):
    data = ",".join(map(str, content))
    gcc(out, f'__attribute__((section(".llvm.offloading"))) char a[] = {{{data}}};', "-shared")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (offload_binary(1, "gfx90a"), {("error", MISSING)}),
        (offload_binary(1, "gfx90a") + offload_binary(1, "gfx1102"), set()),
        (offload_binary(2, "gfx90a", "gfx1102"), set()),
        (
            offload_binary(2, "gfx90a", "gfx1102") + offload_binary(2, "gfx90a"),
            {("error", MISSING)},
        ),
        (offload_binary(1, "sm_80"), set()),
        (offload_binary(1, "gfx1102")[:-9], {("error", "library-damaged")}),
    ],
    ids=["other", "both", "both in one", "one source of two", "nvidia", "cut short"],
)
def test_the_images_of_an_openmp_library_are_judged(audit, tmp_path, content, expected):
    with_offloading(tmp_path / "lib/libomp_user.so", content)
    assert verdicts(audit({"lib/libown.so": "gfx1102"})) == expected


def plugin(path, symbol="host_api"):
    library(path, "gfx1102", source=f"int {symbol}(); int f() {{ return {symbol}(); }}")


def test_a_plugin_whose_program_is_in_another_package_is_only_warned_of(audit, tmp_path):
    plugin(tmp_path / "usr/lib/x86_64-linux-gnu/app/libplugin.so.0")
    assert verdicts(audit({})) == {("warning", "library-unresolved")}


@pytest.mark.parametrize(
    ("defined", "expected"), [("host_api", set()), ("other", {("error", "library-unresolved")})]
)
def test_a_plugin_is_judged_by_the_program_beside_it(audit, tmp_path, defined, expected):
    plugin(tmp_path / "usr/lib/app/plugin.so")
    gcc(tmp_path / "usr/bin/app", f"int {defined}() {{}} int main() {{}}", "-rdynamic")
    assert verdicts(audit({})) == expected


def test_a_plugin_is_served_by_a_program_of_the_base(audit, tmp_path):
    plugin(tmp_path / "usr/lib/libbuiltin.so", "shell_api")
    assert audit({}).findings == ()


@pytest.mark.parametrize(
    ("path", "symbol"),
    [
        ("usr/lib/x86_64-linux-gnu/libk.so", "gone"),
        ("usr/lib/gfx1102/libk.so", "gone"),
        ("usr/lib/app/plugin.so", "hipMalloc"),
    ],
)
def test_an_undefined_symbol_that_no_program_would_give_fails(audit, tmp_path, path, symbol):
    plugin(tmp_path / path, symbol)
    assert verdicts(audit({})) == {("error", "library-unresolved")}
