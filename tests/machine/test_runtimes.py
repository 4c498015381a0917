"""What a runtime may ask of the driver, beyond what Debian's does."""

import shutil
import subprocess

import pytest

from rocsmith.check.running import self_test
from rocsmith.errors import MachineError
from rocsmith.formats.tree import Tree, lay
from rocsmith.lock import model
from rocsmith.subjects.subject import Subject
from tests.support import TOP

# What rocprofiler-sdk reads of every node, and what it reads of a GPU's too.
OF_EVERY_NODE = """cpu_cores_count simd_count mem_banks_count caches_count io_links_count
    cpu_core_id_base simd_id_base max_waves_per_simd lds_size_in_kb gds_size_in_kb num_gws
    wave_front_size array_count simd_arrays_per_engine cu_per_simd_array simd_per_cu
    max_slots_scratch_cu gfx_target_version vendor_id device_id location_id domain drm_render_minor
    hive_id num_sdma_engines num_sdma_xgmi_engines num_sdma_queues_per_engine num_cp_queues
    max_engine_clk_ccompute"""
OF_A_GPU = "unique_id max_engine_clk_fcompute local_mem_size fw_version capability sdma_fw_version"
ROCM_63 = ("hip-runtime-amd=6.3.3", "rocm-comgr=6.3.3", "rocr-runtime=6.3.3")


@pytest.fixture
def ask(run):
    return lambda script, cards="gfx1102": run(script, cards, launches=False, device="virtual")


def test_the_calls_of_amds_current_runtime_are_answered(ask):
    case = ask("for calls in timeline batch old-glibc fork; do ./newer-runtime $calls; done")
    assert case.status == "pass", case.log


def test_each_node_has_what_rocprofiler_reads_and_the_cards_real_pci_id(ask):
    script = f"""
        cd /sys/class/kfd/kfd/topology/nodes
        for key in {" ".join(OF_EVERY_NODE.split())}; do grep "^$key " 0/properties; done
        for key in {" ".join(OF_EVERY_NODE.split())} {OF_A_GPU}; do grep "^$key " 1/properties; done
        cat 0/name 1/name
    """
    case = ask(script, "gfx950")
    assert case.status == "pass", case.log
    assert f"device_id {0x75A0}\n" in case.log


def test_a_kernel_of_the_runtime_that_has_no_shortcut_is_executed_at_any_level(ask):
    case = ask("./cards runtime")
    assert case.status == "pass", case.log
    assert case.launches == 0


@pytest.mark.parametrize(
    ("script", "lacking"),
    [
        ("./newer-runtime unknown-ioctl", "the ioctl 0xfe of the render node"),
        ("./newer-runtime unknown-file", "topology/nodes/1/unheard_of"),
        ("./cards unheard-of", "`ds_append v0 gds`, which __amd_rocclr_unheardOf executes"),
    ],
)
def test_what_is_not_modelled_is_blamed_on_the_virtual_gpu(ask, script, lacking):
    case = ask(script)
    assert case.status == "not-run"
    assert case.findings == ()
    assert lacking in case.reason
    assert "no fault of the subject. Please report it with" in case.reason


@pytest.fixture(scope="module")
def rocm_64(services):
    lock = model.read(TOP / "tests/tools/lockfiles/programs.lock")
    return Subject("ROCm 6.4", services.roots.root(lock, "hipfft"))


@pytest.fixture(scope="module")
def rocm_63(services, inputs):
    """conda-forge's build, in a clean root."""
    if not shutil.which("micromamba"):
        pytest.skip("micromamba is not installed.")
    with services.cache.scratch() as root, services.cache.scratch() as work:
        create = [
            "micromamba",
            "create",
            "-qy",
            "-r",
            work,
            "-p",
            work / "rocm",
            "-c",
            "conda-forge",
        ]
        subprocess.run([*create, *ROCM_63], check=True)
        lay(inputs.base_tree.top, root)
        lay(work / "rocm", root, "/opt/rocm")
        yield Subject("ROCm 6.3", Tree(root))


@pytest.mark.parametrize(
    ("runtime", "cards"),
    [
        ("debians", "gfx1102"),
        pytest.param("debians", "gfx906 gfx90a gfx942 gfx1030 gfx1201", marks=pytest.mark.matrix),
        pytest.param("rocm_64", "gfx906 gfx90a gfx1030 gfx1100 gfx1201", marks=pytest.mark.matrix),
        pytest.param("rocm_63", "gfx90a gfx1030 gfx1100", marks=pytest.mark.matrix),
    ],
)
def test_the_self_test_passes_with_no_shortcut(services, project, request, runtime, cards):
    subject = request.getfixturevalue(runtime)
    for target in project.targets.parse(cards):
        bed = services.testbeds.virtual(subject, target).with_gpu(executes_runtime=True)
        assert self_test.start_failure(bed) is None
        # Without its copy engines, the runtime uses shaders of its own.
        assert self_test.start_failure(bed.setting({"HSA_ENABLE_SDMA": "0"})) is None


def test_debians_runtime_takes_the_shortcuts_and_so_needs_no_interpreter(
    services, debians, gfx1102, monkeypatch
):
    monkeypatch.setattr(type(services.testbeds.interpreters), "obstacle", "There is no LLVM.")
    bed = services.testbeds.virtual(debians, gfx1102)
    assert self_test.start_failure(bed) is None
    with pytest.raises(MachineError, match="without its interpreter"):
        self_test.start_failure(bed.with_gpu(executes_runtime=True))
