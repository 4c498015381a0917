"""Causes that take more than one wording to tell. The logs are written for these tests."""

# ruff: noqa: E501
import pytest

from tests.support import rocsmith

CARD = "Card: Radeon RX 6800\n"
GEFORCE = "ggml_cuda_init: found 1 CUDA devices:\n"
FAULT = "amdgpu 0000:01:00.0: amdgpu: [gfxhub] page fault (src_id:0)\namdgpu: Faulty UTCL2 client ID: {} (0x1)\n"
MES = "amdgpu 0000:01:00.0: amdgpu: MES failed to respond to msg=REMOVE_QUEUE\n"
FRAMES = "#0  0x01 in free () from /lib/libc.so.6\n#1  0x02 in ?? () from {}\n#2  0x03 in ?? ()\n   from {}\n"
HIP, WHEELS_HIP = "/opt/rocm/lib/libamdhip64.so.6", "/v/torch/lib/libamdhip64.so"
START = "#3  0x04 in rocr::AMD::GpuAgent::InitDma() () from /lib/libhsa-runtime64.so.1\n"
DEVICES = "  Device 0: AMD Radeon RX 7800 XT, gfx1101 (0x1101)\n  Device 1: {}\nROCm error: invalid device function"
FULL = "HIP out of memory. Tried to allocate 20.00 MiB. GPU 0 has a total capacity of {}"
NEUTRAL = [
    ("launch-invalid", "fattn-common.cuh:9: GGML_ASSERT(max_blocks_per_sm > 0) failed"),
    ("index-overflow", "ggml-cuda/cpy.cu:9: GGML_ASSERT(ggml_nbytes(src0) <= INT_MAX) failed"),
    ("feature-unsupported-on-target", "ggml-cuda/fattn.cu:9: fatal error"),
    ("wrong-result", "[MUL_MAT] ERR = 0.31 > 0.0005   MUL_MAT(m=16): FAIL"),
    ("kernel-trapped", "a.hip:9: f: Device-side assertion `i < n' failed."),
    ("jit-failed", "triton.compiler.errors.CompilationError: at 3:4:"),
    ("jit-compiler-missing", "FileNotFoundError: [Errno 2] No such file or directory: 'gcc'"),
]


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("target-not-in-allowlist", "backend rocm: Unsupported GPU: gfx1201"),
        ("target-not-in-allowlist", "KeyError: 'gfx1151'"),
        ("target-not-in-allowlist", 'error: architecture "gfx1031" not supported'),
        ("target-not-in-allowlist", "device gfx1150 is not in the supported list"),
        ("feature-unsupported-on-target", "ValueError: this GEMM requires gfx950, got gfx942"),
        ("runtime-start-failed", START),
        ("code-object-missing-for-target", f"{START}Unable to find code object for all current devices"),
        ("library-loaded-twice", FRAMES.format(HIP, WHEELS_HIP)),
        ("library-loaded-twice", f"\tlibamdhip64.so.6 => {HIP} (0x01)\n\tlibamdhip64.so => {WHEELS_HIP} (0x02)"),
        ("llvm-duplicate-in-process", FRAMES.format("/lib/libLLVM-17.so", "/lib/libLLVM.so.19.1")),
        ("jit-compiler-missing", 'Can\'t exec "/opt/rocm/llvm/bin/clang": No such file or directory at hipcc line 9.'),
        ("jit-compiler-missing", "what():  compile_hip.cpp:9: compile_hip_src: Unknown hip compiler: /opt"),
        ("jit-failed", "RuntimeError: LLD failed to link hsaco source /tmp/a"),
        ("jit-failed", "subprocess.CalledProcessError: Command '['gcc', '/tmp/hip_utils.c']' returned 1."),
        ("driver-or-firmware-fault", "Memory access fault by GPU node-1\n" + FAULT.format("CPC")),
        ("driver-or-firmware-fault", MES),
        ("driver-or-firmware-fault", "amdgpu: The cp might be in an unrecoverable state"),
        ("jit-failed", "Error launching HIP compiler: 1"),
        ("memory-access-fault", FAULT.format("TCP") + MES + FAULT.format("CPF")),
        ("launch-invalid", "HSA_STATUS_ERROR_INVALID_ISA\nQueue ID: 1 (Out of VGPRs;)"),
        ("code-object-missing-for-target", "HSA_STATUS_ERROR_INVALID_ISA"),
        ("illegal-instruction", "aborting with error : HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION"),
        ("other-gpu-breaks-program", DEVICES.format("AMD Radeon Graphics, gfx1036 (0x1036)")),
        ("other-gpu-breaks-program", f"{CARD}rocBLAS error: Cannot read /TensileLibrary.dat: x for GPU arch : gfx90c"),
        ("code-object-missing-for-target", DEVICES.format("AMD Radeon RX 7800 XT, gfx1101 (0x1101)")),
        ("apu-memory-misread", "Radeon 780M\n" + FULL.format("512.00 MiB")),
        ("out-of-memory", "Radeon 780M\n" + FULL.format("32.00 GiB")),
        ("out-of-memory", FULL.format("2.00 GiB")),
        (None, FRAMES.format(HIP, HIP)),
        (None, FRAMES.format(HIP, HIP) + FRAMES.format(WHEELS_HIP, WHEELS_HIP)),
        (None, "#1  0x02 in rocr::core::Runtime::AsyncEventsLoop(void*) ()"),
        (None, FAULT.format("TCP").replace("src_id:0", "thread game:cs0 pid 9")),
        (None, "I think that gfx1031 is not supported."),
        (None, "FP8 requires gfx1201, got gfx1100: falling back to FP16"),
        (None, f"{CARD}ggml.c:9: GGML_ASSERT(a->ne[2] == b->ne[2]) failed"),
    ],
)  # fmt: skip
def test_the_cause_is_told_from_its_lookalikes(read, code, text):
    cause = read(text).cause
    assert (cause and cause.code) == code


@pytest.mark.parametrize(("code", "line"), NEUTRAL)
def test_an_assertion_or_a_failed_compile_counts_only_with_an_amd_card(read, code, line):
    assert read(CARD + line).cause.code == code
    assert read(line).findings == ()
    assert read(GEFORCE + line).findings == ()


@pytest.mark.parametrize(
    ("text", "target"),
    [
        ("the kernel requires one of ['gfx942', 'gfx950'], got gfx1201.", "gfx1201"),
        ("Expected gfx942 or gfx950. Unsupported GPU architecture detected gfx1100", "gfx1100"),
        ("This kernel requires gfx942.\nI have an RX 7600.", "gfx1102"),
        ("two R9700", "gfx1201"),
        ("a Strix Halo laptop", "gfx1151"),
    ],
)
def test_the_target_is_the_one_that_was_got(read, text, target):
    assert read(text).target == target


UNKNOWN = f"""{CARD}$ DEBUG=1 serve 'my model' --tp 2 2>&1 | tee log
error: unknown warning option '-Wnrvo'
Traceback (most recent call last):
    raise RuntimeError(f"error: {{text}}")
[main.py:9] RuntimeError: the ring broke
ValueError: no workers are left
Segmentation fault (core dumped)
"""


def test_with_no_cause_the_first_real_error_and_a_command_are_given(read):
    found = read(UNKNOWN)
    assert found.first_error.line == 6
    assert found.first_error.text == "[main.py:9] RuntimeError: the ring broke"
    assert (
        found.reproduce == "rocsmith run / --gfx gfx1030 --env DEBUG=1 -- serve 'my model' --tp 2"
    )


def test_a_logged_command_stays_text_in_a_shell(read):
    assert read("$ app $(id)\nAborted (core dumped)").reproduce == "rocsmith run / -- app '$(id)'"


def test_a_failure_on_nvidias_card_gets_no_command(read):
    assert read(f"{GEFORCE}RuntimeError: no").reproduce is None


def test_a_logs_workloads_are_reproduced_by_smoke(tmp_path):
    (tmp_path / "log").write_text(f"{CARD}MIOpenDriver conv -n 2\nSegmentation fault\n")
    shown = rocsmith("triage", "log", cwd=tmp_path).stdout
    assert "line 3:\n  Segmentation fault\n" in shown
    assert "  rocsmith smoke / --gfx gfx1030 --workload log\n" in shown
