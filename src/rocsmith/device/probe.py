"""Command lines of the probe, the program that runs a workload or the self-test."""

from rocsmith.device.virtual import BINARIES
from rocsmith.spec.workloads import Gemm, Workload
from rocsmith.subjects.subject import Subject


def workload_command(subject: Subject, workload: Workload, find: str = "default") -> list[str]:
    """`find` is a convolution's find mode, or which of a GEMM's libraries computes it."""
    if isinstance(workload, Gemm):
        find = find if find in workload.through else workload.through[0]
        library, own = subject.library(f"lib{find}") or f"lib{find}.so", "gemm.so"
    else:
        library, own = subject.miopen.path, "workloads.so"
    values = workload.model_dump() | {"find": find}
    options = [f"{key}={_spelt(value)}" for key, value in values.items()]
    return [f"{BINARIES}/probe", library, f"{BINARIES}/{own}", *options]


def self_test_command(library: str) -> list[str]:
    """`library` is the HIP runtime, or a library that needs it."""
    return [f"{BINARIES}/probe", library, f"{BINARIES}/self-test.so"]


def _spelt(value: object) -> str:
    if isinstance(value, tuple):
        return ",".join(map(str, value))
    return str(int(value) if isinstance(value, bool) else value)
