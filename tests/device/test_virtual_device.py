"""The device's checks, on a real kernel and a program that makes real mistakes."""

import re
from pathlib import Path

import pytest

from rocsmith.device import binaries, virtual
from rocsmith.errors import MachineError
from rocsmith.formats import elf
from rocsmith.smoke.cases import run_probe

CODE = {
    "plain": "--no-gpu-bundle-output --offload-arch=gfx1102",
    "generic": "--no-gpu-bundle-output --offload-arch=gfx11-generic",
    "bundle": "--offload-arch=gfx1200 --offload-arch=gfx90a:xnack+",
    "compressed": "--offload-compress --offload-arch=gfx942:sramecc+",
}


@pytest.fixture(scope="module")
def programs(machine, inputs, project):
    with machine.scratch() as folder:

        def run(sandbox, *command):
            sandbox = sandbox.bind(folder, "/out", writable=True)
            sandbox = sandbox.bind(project.path("kernels/conv2d.hip"), "/tmp/conv2d.hip")
            sandbox = sandbox.bind(Path(__file__).with_name("misuse.c"), "/tmp/misuse.c")
            sandbox.run(command, cwd="/out").check(command[0])

        def compile_kernel(name):
            flags = CODE[name].split()
            run(inputs.sandbox("build"), "hipcc", "--genco", *flags, "/tmp/conv2d.hip", "-o", name)

        machine.map(compile_kernel, CODE)
        run(inputs.sandbox("build"), "llvm-strip-22", "plain", "-o", "stripped")
        gcc = machine.sandbox(machine.root(machine.toolbox, "device"))
        run(
            gcc, "gcc", "-shared", "-fPIC", "-D__HIP_PLATFORM_AMD__", "/tmp/misuse.c", "-omisuse.so"
        )
        yield folder


@pytest.fixture
def launch(machine, project, installed, programs, tmp_path):
    def launch(code, gfx, mistake="none"):
        target = project.targets.parse(gfx)[0].as_sold()
        sandbox = virtual.with_device(machine, installed, target).bind(programs, "/programs")
        loader = [f"{virtual.PROBE}/probe", installed.hip_runtime, "/programs/misuse.so"]
        command = [*loader, f"/programs/{code}", mistake]
        done, trace = run_probe(sandbox, command, target, tmp_path / "trace", 60)
        assert done.status == 0, done.output
        trace.output = done.output
        return trace

    return launch


@pytest.mark.parametrize(
    ("code", "gfx"),
    [
        ("plain", "gfx1102"),
        ("generic", "gfx1151"),
        ("bundle", "gfx1200"),
        ("bundle", "gfx90a:xnack+"),
        ("compressed", "gfx942"),
    ],
)
def test_a_sound_launch_raises_no_alarm(launch, code, gfx):
    trace = launch(code, gfx)
    assert ({each.name for each in trace.kernels}, trace.faults, trace.refusals) == (
        {"conv2d_forward"},
        {},
        [],
    )


@pytest.mark.parametrize(
    ("code", "gfx", "finding"),
    [
        ("plain", "gfx1100", "code-object-missing-for-target"),
        ("generic", "gfx1200", "code-object-missing-for-target"),
        ("bundle", "gfx1201", "code-object-missing-for-target"),
        ("bundle", "gfx90a", "target-id-mismatch"),
        ("compressed", "gfx942:sramecc-", "target-id-mismatch"),
        ("stripped", "gfx1102", "code-object-stripped"),
    ],
)
def test_code_that_a_card_would_refuse_is_refused_and_the_error_sticks(launch, code, gfx, finding):
    trace = launch(code, gfx)
    assert ([each.code for each in trace.refusals], trace.kernels) == ([finding], [])
    assert re.fullmatch(r"last errors: (hipError\w+) \1 hipSuccess\n", trace.output)


@pytest.mark.parametrize(
    ("mistake", "finding", "detail"),
    [
        ("short-arguments", "launch-invalid", "takes 68 bytes of arguments, and got 60"),
        ("one-argument-short", "launch-invalid", "4 too few"),
        ("large-group", "launch-invalid", "allows 256 work-items in a group, and got 257"),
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


def test_a_count_that_wrapped_is_noticed_though_the_launch_succeeds(launch):
    (fault,) = launch("compressed", "gfx942", "wrapped-count").faults.values()
    assert fault.code == "index-overflow"


def test_memory_is_finite(launch):
    assert launch("plain", "gfx1102", "too-much-memory").out_of_memory == 1 << 40


def test_a_function_that_the_device_lacks_is_rocsmiths_fault(launch):
    with pytest.raises(MachineError, match="hipDeviceReset"):
        launch("plain", "gfx1102", "unknown-function")


def test_the_device_has_the_real_librarys_names_and_runs_on_an_older_glibc(machine, installed):
    real = installed.tree.host(installed.hip_runtime)
    device = binaries.virtual_runtime(machine, real)
    assert elf.dynamic(device).soname == elf.dynamic(real).soname
    assert elf.exported_functions(device).items() >= elf.exported_functions(real).items()
    for binary in (device, *binaries.probe(machine).iterdir()):
        versions = elf.dynamic(binary).needed["libc.so.6"]
        assert max(int(version.split(".")[1]) for version in versions) <= 34
