"""A GEMM's case: the libraries that it runs through, each in a process of its own."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain

from rocsmith.findings import ranked
from rocsmith.hashing import digest
from rocsmith.roots.subject import Subject
from rocsmith.roots.tensile import TensileFiles
from rocsmith.smoke.cases import Case, find_modes
from rocsmith.spec.targets import Target
from rocsmith.spec.workloads import Gemm

_TENSILE_TYPES = {"fp16": "HH", "bf16": "BB", "fp32": "SS", "fp64": "DD"}
_WORST_FIRST = ("fail", "not-run", "pass")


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
    return _joined([compute(gemm.model_copy(update={"through": (name,)})) for name in libraries])


def _joined(cases: Sequence[Case]) -> Case:
    """The status, the evidence and the reason are those of the worst case."""
    worst = min(cases, key=lambda case: _WORST_FIRST.index(case.status))
    if len(cases) == 1:
        return worst
    return replace(
        worst,
        compiles=sum(case.compiles for case in cases),
        launches=sum(case.launches for case in cases),
        instructions=sum(case.instructions for case in cases),
        kernels=tuple(chain.from_iterable(case.kernels for case in cases)),
        comparisons=tuple(chain.from_iterable(case.comparisons for case in cases)),
        findings=ranked(found for case in cases for found in case.findings),
        log="".join(case.log for case in cases),
        libraries=tuple(sorted({path for case in cases for path in case.libraries})),
        launchers=tuple(sorted({path for case in cases for path in case.launchers})),
        machine_code=digest([case.machine_code for case in cases]),
    )
