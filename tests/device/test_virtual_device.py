"""The virtual GPU's checks, on a real kernel and a program that makes real mistakes."""

from pathlib import Path

import pytest

from rocsmith.check.running import self_test
from rocsmith.device import binaries
from rocsmith.formats import elf
from tests.support import compile_against

CODE = {
    "plain": "--no-gpu-bundle-output --offload-arch=gfx1102",
    "generic": "--no-gpu-bundle-output --offload-arch=gfx11-generic",
    "gfx12": "--no-gpu-bundle-output --offload-arch=gfx12-generic",
    "gfx9": "--no-gpu-bundle-output --offload-arch=gfx9-generic",
    "gfx9-bundle": "--offload-arch=gfx9-generic",
    "bundle": "--offload-arch=gfx1200 --offload-arch=gfx90a:xnack+",
    "compressed": "--offload-compress --offload-arch=gfx942:sramecc+",
}


@pytest.fixture(scope="module")
def programs(services, inputs, project, installed):
    with services.cache.scratch() as folder:

        def run(sandbox, *command):
            sandbox = sandbox.bind(folder, "/out", writable=True)
            sandbox = sandbox.bind(project.path("kernels/conv2d.hip"), "/tmp/conv2d.hip")
            sandbox.run(command, cwd="/out").check(command[0])

        def compile_kernel(name):
            flags = CODE[name].split()
            run(inputs.sandbox("build"), "hipcc", "--genco", *flags, "/tmp/conv2d.hip", "-o", name)

        services.pool.map(compile_kernel, CODE)
        run(inputs.sandbox("build"), "llvm-strip-22", "plain", "-o", "stripped")
        source = Path(__file__).with_name("misuse.c")
        compile_against(services, installed, source, folder, "libamdhip64.so.7")
        yield folder


@pytest.fixture
def launch(services, project, installed, programs):
    def launch(code, gfx, mistake="none"):
        bed = services.testbeds.virtual(installed, *project.targets.parse(gfx))
        command = ["/programs/misuse", f"/programs/{code}", mistake]
        done, trace = bed.bind(programs, "/programs").run(command, timeout=60)
        assert done.status == 0, done.output
        return trace

    return launch


@pytest.mark.parametrize(
    ("code", "gfx"),
    [
        ("plain", "gfx1102"),
        ("generic", "gfx1151"),
        ("gfx9", "gfx906"),
        ("gfx9-bundle", "gfx900"),
        ("bundle", "gfx1200"),
        ("bundle", "gfx90a:xnack+"),
        ("compressed", "gfx942"),
    ],
)
def test_a_sound_launch_raises_no_alarm(launch, code, gfx):
    trace = launch(code, gfx)
    assert trace.launches == {"conv2d_forward": 1}
    assert trace.faults == {}
    assert trace.refusals == []


@pytest.mark.parametrize(
    ("code", "gfx", "finding"),
    [
        ("plain", "gfx1100", "code-object-missing-for-target"),
        ("generic", "gfx1200", "code-object-missing-for-target"),
        ("gfx9-bundle", "gfx906", "code-object-missing-for-target"),
        ("bundle", "gfx1201", "code-object-missing-for-target"),
        ("bundle", "gfx90a", "target-id-mismatch"),
        ("compressed", "gfx942:sramecc-", "target-id-mismatch"),
        ("stripped", "gfx1102", "code-object-stripped"),
    ],
)
def test_code_that_a_card_would_refuse_is_refused_with_the_reason(launch, code, gfx, finding):
    trace = launch(code, gfx)
    assert [refusal.code for refusal in trace.refusals] == [finding]
    assert trace.kernels == {}


@pytest.mark.parametrize(
    ("mistake", "finding", "detail"),
    [
        ("short-arguments", "launch-invalid", "takes 68 bytes of arguments, and got 60"),
        ("one-argument-short", "launch-invalid", "4 too few"),
        ("large-group", "launch-invalid", "groups of [257, 1, 1]"),
        ("empty-grid", "launch-invalid", "empty grid"),
        ("wide-grid", "launch-invalid", "does not fit 32 bits"),
        ("tall-grid", "launch-invalid", "65,537 work-groups in y"),
        ("too-much-lds", "launch-invalid", "needs 65,537 bytes of LDS"),
        ("freed-pointer", "memory-access-fault", "argument offset 16"),
        ("pointer-past-end", "memory-access-fault", "argument offset 16"),
        ("double-free", "memory-access-fault", "hipFree"),
        ("long-fill", "memory-access-fault", "1,025 bytes"),
        ("long-copy", "memory-access-fault", "1,024 bytes"),
    ],
)
def test_each_mistake_is_named(launch, mistake, finding, detail):
    (fault,) = launch("bundle", "gfx1200", mistake).faults.values()
    assert fault.code == finding
    assert detail in fault.message


@pytest.mark.parametrize(("mistake", "axis"), [("tall-grid", "y"), ("deep-grid", "z")])
@pytest.mark.parametrize("gfx", ["gfx1200", "gfx1201"])
def test_every_gfx12_card_limits_the_work_groups_in_y_and_z(launch, gfx, mistake, axis):
    (fault,) = launch("gfx12", gfx, mistake).faults.values()
    assert f"65,537 work-groups in {axis}" in fault.message


def test_a_count_that_wrapped_is_noticed_though_the_launch_succeeds(launch):
    (fault,) = launch("compressed", "gfx942", "wrapped-count").faults.values()
    assert fault.code == "index-overflow"


def test_memory_is_finite(launch):
    assert launch("plain", "gfx1102", "too-much-memory").out_of_memory == 1 << 40


def test_the_runtime_passes_the_self_test_on_every_card(services, project, inputs, installed):
    """gfx803 needs the repair of the stack."""
    targets = project.targets.parse(" ".join(inputs.spec.release.supported_targets))
    beds = [services.testbeds.virtual(installed, target) for target in targets]
    assert services.pool.map(self_test.start_failure, beds) == [None] * len(beds)


def test_the_binaries_need_only_an_older_glibc(services):
    for binary in binaries.built(services.cache, services.sandboxes).iterdir():
        needed = elf.dynamic(binary).needed
        assert needed.keys() <= {"libc.so.6", "ld-linux-x86-64.so.2"}
        assert max(int(version.split(".")[1]) for version in needed["libc.so.6"]) <= 34
