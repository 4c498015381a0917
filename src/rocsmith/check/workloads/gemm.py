"""A GEMM's case: the libraries that it runs through, each in a process of its own."""

from collections.abc import Callable

from rocsmith.check.workloads.cases import find_modes
from rocsmith.libraries.tensile import TensileFiles
from rocsmith.results.cases import Case, joined
from rocsmith.spec.targets import Target
from rocsmith.spec.workloads import Gemm
from rocsmith.subjects.subject import Subject

_TENSILE_TYPES = {"fp16": "HH", "bf16": "BB", "fp32": "SS", "fp64": "DD"}


def narrowed(subject: Subject, target: Target, gemm: Gemm) -> Gemm:
    """Leave out hipBLASLt where it lacks the type by design, and frameworks use rocBLAS."""
    if len(find_modes(subject, target, gemm)) > 1 and _hipblaslt_lacks(subject, target, gemm.dtype):
        return gemm.model_copy(update={"through": ("rocblas",)})
    return gemm


def _hipblaslt_lacks(subject: Subject, target: Target, dtype: str) -> bool:
    """The index decides. If it is unreadable or its files are missing, the run is to show that."""
    path = subject.library("libhipblaslt")
    files = TensileFiles.of(subject, subject.loader.open(path)) if path else None
    parts = files.parts_for(subject.served.get(target.name, target.name)) if files else set()
    return bool(parts) and not any(f"_Type_{_TENSILE_TYPES[dtype]}_" in part for part in parts)


def through_each_library(
    subject: Subject, target: Target, gemm: Gemm, compute: Callable[[Gemm], Case]
) -> Case:
    """Compute a GEMM with each of its libraries that the subject has, and return one case."""
    libraries = find_modes(subject, target, gemm)
    return joined([compute(gemm.model_copy(update={"through": (name,)})) for name in libraries])
