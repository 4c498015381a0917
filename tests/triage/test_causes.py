"""Each kind of fault in its wordings, and the advice for it. The logs are written for these tests."""

# ruff: noqa: E501
import re

import pytest

from rocsmith.findings import catalogue
from rocsmith.findings.signatures import faults
from rocsmith.knowledge import known

RADEON = "My card is a Radeon RX 6700 XT.\n"
GEFORCE = "Device: cuda:0 NVIDIA GeForce RTX 4070 : native\n"
MISSING = "code-object-missing-for-target"
ILL_FORMED = 'MIOpen(HIP): Error [Prefetch] Ill-formed record: key not found: "/a/b.HIP.{}.txt"#3'
# Lines that show by themselves that they are about AMD or ROCm.
OWN = {
    MISSING: [
        "ROCm error: invalid device function",
        "CUDA error: invalid kernel file\nSearch for `hipErrorInvalidKernelFile' in the manual",
        "a.cuh:9: ERROR: HIP kernel f has no device code compatible with HIP arch 1300.",
        "INTERNAL: Failed to load HSACO: HIP_ERROR_NoBinaryForGpu",
        "RuntimeError: Triton Error [HIP]:  Code: 209, Messsage: no kernel image is available for execution on the device",
    ],
    "target-not-in-allowlist": [
        'level=WARN source=amd_linux.go:9 msg="amdgpu is not supported" gpu_type=gfx1032',
        'msg="dropping ROCm device \u2014 no rocblas support for gfx target" gfx_target=gfx1035',
        "error: unsupported target: 'gfx906'",
    ],
    "gpu-backend-not-loaded": [
        "ggml_cuda_init: failed to initialize ROCm: no ROCm-capable device is detected",
        "UserWarning: Specified provider 'MIGraphXExecutionProvider' is not in available provider names.",
        "RuntimeError: Unable to initialize backend 'rocm': FAILED_PRECONDITION: No visible GPU devices.",
    ],
    "library-unresolved": [
        "Failed to load library libonnxruntime_providers_rocm.so with error: libhipblas.so.9: cannot open shared object file",
    ],
    "dlopen-name-missing": ["RuntimeError: cannot locate libamdhip64.so after attempted paths []"],
    "jit-compiler-missing": ["Exception: ROCm linker /opt/rocm/llvm/bin/ld.lld not found"],
    "kfd-missing": [
        'Unable to open /dev/kfd read-write: No such file or directory\nann is not member of "render" group',
        "ERROR:root:Driver not initialized (amdgpu not found in modules)",
    ],
    "kfd-permission": ["permissions not set up properly.  open /dev/kfd: permission denied"],
    "pcie-atomics-missing": ["kfd kfd: amdgpu: skipped device 1002:67df, PCI rejects atomics"],
    "offload-bundle-unreadable": ["The code object has invalid header: compressed, uncompressed or elf"],
    "host-libstdcxx-incompatible": [
        "/usr/include/c++/15/array:9:2: error: reference to __host__ function '__glibcxx_assert_fail' in __host__ __device__ function\n1 error generated when compiling for gfx1100.",
    ],
    "gemm-launch-failed": [
        "RuntimeError: CUDA error: HIPBLAS_STATUS_INTERNAL_ERROR when calling `hipblasSgemm(...)`",
        "ROCm error: CUBLAS_STATUS_INTERNAL_ERROR",
    ],
    "feature-unsupported-on-target": ["RuntimeError: Attempting to use hipBLASLt on a unsupported architecture!"],
    "solver-unsupported-on-target": ["clang: error: unsupported HIP gpu architecture: gfx1201"],
    "launch-invalid": ["RuntimeError: HIP error: invalid configuration argument"],
    "out-of-memory": ["alloc_tensor_range: failed to allocate ROCm0 buffer of size 9"],
    "dependency-unsatisfiable": [
        " rocm-dev : Depends: rocminfo (= 1.0.0.60200-1) but 5.7.1-3 is to be installed",
        "  - nothing provides libsuitesparse needed by hipsolver-2.0-1.el9.x86_64",
        ":: installing rocblas (7.0-1) breaks dependency 'rocblas=6.4' required by app",
    ],
    "package-conflict": [
        " trying to overwrite '/opt/rocm/.info/version', which is also in package rocm-core 6.0",
        "rocm-core: /opt/rocm/.info/version exists in filesystem",
    ],
}  # fmt: skip
# Lines that can occur with any vendor's GPU.
NEUTRAL = {
    MISSING: ["failed: no kernel image is available for execution", "CUDA error 98 at a.cu:9"],
    "jit-failed": ["RuntimeError: PassManager::run failed"],
    "cuda-build-on-rocm": [
        "RuntimeError: Found no NVIDIA driver on your system.",
        "ImportError: libcudart.so.12: cannot open shared object file: No such file or directory",
    ],
    "gpu-backend-not-loaded": [
        "warning: no usable GPU found, --gpu-layers option will be ignored",
        "AssertionError: Torch not compiled with CUDA enabled",
    ],
    "out-of-memory": ["torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB"],
    "memory-access-fault": ["failed: an illegal memory access was encountered"],
    "library-unresolved": ["ImportError: libx.so: version `X_1' not found (required by liby.so)"],
    "dependency-unsatisfiable": ["ERROR: No matching distribution found for torch"],
}


def pairs_in(table):
    return [(code, line) for code, lines in table.items() for line in lines]


def cause_of(found):
    return found.cause and found.cause.code


@pytest.mark.parametrize(("code", "text"), pairs_in(OWN))
def test_a_wording_gives_its_cause_and_never_speaks_of_miopen(read, code, text):
    found = read(text)
    assert cause_of(found) == code
    assert found.advice is None
    assert not any("miopen" in f"{seen.message} {seen.fix}".lower() for seen in found.findings)


@pytest.mark.parametrize(
    ("code", "line"),
    [
        ("user-db-unusable", ILL_FORMED.format("ufdb")),
        ("system-db-unreadable", ILL_FORMED.format("fdb")),
        ("user-db-unusable", "MIOpen(HIP): Error [f] Failed to store record to find-db at <a.ufdb.txt>"),
        ("user-db-unusable", 'MIOpen(HIP): Warning [PlainTextDb] Unable to create a directory: "/a"'),
        ("out-of-memory", "MIOpen Error: a.cpp:9: hipMalloc failed 4096 out of memory"),
        ("out-of-memory", "MIOpen Error: a.cpp:9: Custom allocator failed to allocate memory for buffer size 9"),
        ("index-overflow", "MIOpen Error: a.cpp:9: Variable grid size can't be casted to uint32_t safely"),
        ("heuristic-model-missing", "MIOpen(HIP): Info [f] Could not open metadata file: /db/a.tn.model"),
        ("harmless-message", "MIOpen(HIP): Warning [GetValues] Perf db record is obsolete or corrupt: 1,2"),
    ],
)  # fmt: skip
def test_miopens_wordings(read, code, line):
    assert [found.code for found in read(line).findings] == [code]


def test_a_record_that_miopen_passed_over_does_not_hide_the_failure(read):
    found = read(ILL_FORMED.format("ufdb") + "\nHIP error: invalid device function")
    assert cause_of(found) == MISSING


@pytest.mark.parametrize(("code", "line"), pairs_in(NEUTRAL))
def test_a_neutral_wording_counts_only_with_an_amd_card(read, code, line):
    assert cause_of(read(RADEON + line)) == code
    with_graphics = GEFORCE + 'msg="amdgpu is not supported" gpu_type=gfx1036\n'
    assert [read(before + line).findings for before in ("", GEFORCE, with_graphics)] == [()] * 3


def test_an_nvidia_card_in_the_prose_does_not_hide_hips_error(read):
    assert cause_of(read(f"{GEFORCE}is fine.\nHIP error: invalid device function")) == MISSING


@pytest.mark.parametrize(
    "text",
    [
        "error: unknown warning option '-Wx' [-Werror]\n1 error generated when compiling for gfx1100.",
        "sqlite3.DatabaseError: file is not a database",
        "main.cpp:3:1: error: redefinition of 'f'\n1 error generated.",
        "Attempting to use hipBLASLt on an unsupported architecture! Overriding blas backend",
        'msg="amdgpu is not supported" gpu_type=gfx1036\nmsg="inference compute" library=rocm compute=gfx1100',
        "ImportError: libGL.so.1: cannot open shared object file\nCannot import a/b module for custom nodes",
        "Under WSL: ERROR:root:Driver not initialized (amdgpu not found in modules)",
        "HW Exception by GPU node-1 (Agent handle: 0x1) reason :GPU Hang",
        "RuntimeError: No HIP GPUs are available",
        'source=gpu.go:9 msg="libcuda.so.1: cannot open shared object file"',
    ],
)
def test_noise_and_bare_symptoms_are_no_cause(read, text):
    found = read(RADEON + text)
    assert found.cause is None
    assert "MIOPEN" not in found.advice


def test_the_logs_to_ask_for_are_those_of_its_components(read):
    assert "MIOPEN_LOG_LEVEL=6" in read("RuntimeError: miopenStatusUnknownError").advice
    assert "OLLAMA_DEBUG" in read("llama runner process has terminated").advice


@pytest.mark.parametrize(
    ("gfx", "override"),
    [
        ("gfx1031", "10.3.0"),
        ("gfx90c", "9.0.0"),
        ("gfx1103", "11.0.2"),
        ("gfx1150", None),
        ("gfx902", None),
    ],
)
def test_the_advice_has_the_exact_override_or_says_that_there_is_none(read, gfx, override):
    cause = read(f"rocBLAS error: Cannot read /TensileLibrary.dat: x for GPU arch : {gfx}").cause
    builder, user = cause.fix.splitlines()
    assert cause.component == "rocBLAS"
    assert f"build rocBLAS for {gfx}" in builder
    assert re.findall(r"HSA_OVERRIDE_GFX_VERSION=(\S+)", user) == ([override] if override else [])
    assert ("no other target's code" in user) == (override is None)


def test_the_advice_fits_the_application(read):
    cause = read("ggml_cuda_init: found 1 ROCm devices\nROCm error: out of memory").cause
    assert cause.component == "llama.cpp"
    assert "--ctx-size" in cause.fix


def test_a_failed_compile_quotes_its_first_real_error(read):
    found = read(
        "error: unknown warning option\n"
        "HIPRTC_ERROR_COMPILATION (6)\n"
        "k.cpp:4:9: error: use of undeclared identifier 'a'\n"
        "k.cpp:5:9: error: use of undeclared identifier 'b'\n"
        "2 errors generated when compiling for gfx90a.\n"
    )
    assert found.cause.code == "jit-failed"
    assert found.cause.line == 3
    assert found.cause.text[-3:] == "'a'"


def test_the_tables_agree_and_every_logged_finding_speaks_to_both_readers():
    own, advice = known("triage/signatures.yaml"), known("triage/components.yaml")["advice"]
    groups = [g for table in (faults(), own["faults"]) for listed in table.values() for g in listed]
    given = [
        group.get(key, []) for group in groups for key in ("needs", "doubted_by", "confirmed_by")
    ]
    named = {name for names in given for name in ([names] if isinstance(names, str) else names)}
    assert named <= own["contexts"].keys() | own["faults"].keys()
    assert not own["contexts"].keys() & catalogue().keys()
    others = (*(entry["code"] for entry in advice), *known("triage/rules.yaml")["not_miopens"])
    for code in (*faults(), *own["faults"], *others):
        readers = [line.partition(":")[0] for line in catalogue()[code].advice().splitlines()]
        assert readers == ["If you build it", "If you only use it"]
    assert all(kind.advice().endswith(".") for kind in catalogue().values())
