"""Debian's llama.cpp, MIGraphX, MIOpenDriver and hipFFT under `rocsmith run`."""

import runpy
import shutil

import pytest

from rocsmith.formats.tree import Tree, lay
from rocsmith.lock import model
from rocsmith.subjects.subject import Subject
from tests.support import TOP, own, rocsmith

pytestmark = pytest.mark.matrix

MAKE_MODEL = "/usr/libexec/*/llama.cpp-tests/test-llama-archs -a '^llama$' -o $ROCSMITH_OUT"
BENCH = ("llama-bench", "-m", "llama-dense.gguf", "-p", "32", "-n", "8", "-r", "1")
DRIVER = "/usr/libexec/rocm/libmiopen1-tests/MIOpenDriver conv -n 2 -c 3 -H 12 -W 12 -k 4 -V 1 -i 1"
FFT = """
#include <hip/hip_runtime_api.h>
#include <hipfft/hipfft.h>
int main() {
    hipfftHandle plan;
    hipfftComplex *data;
    return hipMalloc(&data, 8 * 1000) || hipfftPlan1d(&plan, 1000, HIPFFT_C2C, 1) ||
           hipfftExecC2C(plan, data, data, HIPFFT_FORWARD) || hipDeviceSynchronize();
}"""


@pytest.fixture(scope="module")
def root(services):
    lock = model.read(TOP / "tests/tools/lockfiles/programs.lock")
    return lambda name: services.roots.root(lock, name).top


def run(subject, gfx, *words, cwd):
    return rocsmith("run", subject, "--gfx", gfx, "--json", "--out", cwd / "out", *words, cwd=cwd)


def test_llama_bench_passes_only_where_it_has_code_and_a_device(root, tmp_path):
    llama = root("llama")
    made = run(llama, "gfx1100", "--no-launch", "--", "sh", "-c", MAKE_MODEL, cwd=tmp_path)
    assert made.status == 0
    shutil.copy(tmp_path / "out/program-output/gfx1100/llama-dense.gguf", tmp_path)

    ran = run(llama, "gfx1100,gfx1201", "--", *BENCH, cwd=tmp_path)
    sound, lacking = ran.json["cases"]
    assert sound["workload"] == "llama-bench"
    assert sound["status"] == "pass"
    assert sound["findings"] == []
    assert sound["launches"] > 500
    assert ran.codes == ["code-object-missing-for-target"]
    assert "libggml-hip.so has code for 10 targets" in lacking["findings"][0]["message"]

    def triaged(case):
        (cause, *_) = rocsmith("triage", tmp_path / "out" / case["log"], "--json").json["findings"]
        return cause["code"], cause["component"]

    assert triaged(lacking) == ("code-object-missing-for-target", "llama.cpp")

    hidden = run(llama, "gfx1100", "--env", "HIP_VISIBLE_DEVICES=-1", "--", *BENCH, cwd=tmp_path)
    assert hidden.codes == ["gpu-backend-not-loaded"]
    assert hidden.json["cases"][0]["exit_status"] == 0

    assert triaged(hidden.json["cases"][0]) == ("gpu-backend-not-loaded", "llama.cpp")

    refused = run(llama, "gfx950", "--", *BENCH, cwd=tmp_path)
    assert refused.codes[0] == "runtime-start-failed"


def test_migraphx_convolves_and_its_skipped_pooling_fails(root, project, scratch, tmp_path):
    cures = project.stack("rocm-6.4").release.extends
    lay(root("migraphx"), scratch)
    options = [f"--env={name}={value}" for name, value in cures.environment.items()]
    options += ["--env=MIOPEN_DEBUG_CONV_GEMM=0"]  # That solver is OpenCL too. See below.

    convolution = runpy.run_path(TOP / "recipes/migraphx/models.py")["convolution"]

    def drive(*, pooled):
        (tmp_path / "model.onnx").write_bytes(convolution(pooled=pooled))
        command = ("--", "migraphx-driver", "run", "model.onnx")
        return run(scratch, "gfx1100", *options, *command, cwd=tmp_path)

    plain, pooled = drive(pooled=False), drive(pooled=True)
    assert plain.status == 0
    assert [workload["op"] for workload in plain.json["workloads"]] == ["conv"]
    assert pooled.status == 1
    assert pooled.json["cases"][0]["exit_status"] == 0
    assert pooled.codes[0] != "crashed"

    # Pooling is OpenCL, which this MIOpen compiles with a clang at its old build path.
    for path, points_to in cures.links.items():
        own(Subject("", Tree(scratch)), path).symlink_to(points_to)
    (cured,) = drive(pooled=True).json["cases"]
    assert cured["status"] == "pass"
    assert cured["kernels"][-1]["name"] == "mloPoolingG"


def test_miopen_driver_verifies_on_the_cpu_and_sees_a_planted_fault(root, scratch, tmp_path):
    def verify(subject, device="cpu"):
        settings = ("MIOPEN_DRIVER_USE_GPU_REFERENCE", "MIOPEN_DEBUG_GCN_ASM_KERNELS")
        options = [f"--device={device}", *(f"--env={name}=0" for name in settings)]
        ran = run(subject, "gfx1102", *options, "--", *DRIVER.split(), cwd=tmp_path)
        (case,) = ran.json["cases"]
        return case["status"], case["evidence"], (tmp_path / "out" / case["log"]).read_text()

    status, evidence, log = verify(root("miopen-tests"))
    assert status == "pass"
    assert evidence == "executed"
    assert log.count("Verifies OK on CPU reference") == 3

    # Where no kernel computes, the driver's complaint is no finding.
    status, evidence, log = verify(root("miopen-tests"), "virtual")
    assert status == "pass"
    assert evidence == "compiled"
    assert "FAILED" in log

    # The kernels' sources are text in the library.
    lay(root("miopen-tests"), scratch)
    library = own(Subject("", Tree(scratch)), "/usr/lib/x86_64-linux-gnu/libMIOpen.so.1")
    sound = library.read_bytes()
    planted = sound.replace(b"value += cast_to<", b"value -= cast_to<")
    assert planted != sound
    library.write_bytes(planted)
    status, evidence, log = verify(scratch)
    assert status == "fail"
    assert evidence == "executed"
    assert "FAILED" in log


def test_hipfft_compiles_its_kernels_and_launches_them(root, tmp_path):
    (tmp_path / "fft.cpp").write_text(FFT)
    script = "hipcc --offload-arch=gfx1100 fft.cpp -lhipfft -o fft && ./fft"
    ran = run(root("hipfft"), "gfx1100", "--", "sh", "-c", script, cwd=tmp_path)
    (case,) = ran.json["cases"]
    assert case["status"] == "pass"
    assert case["launches"] > 0
    assert case["compiles"] > 0
