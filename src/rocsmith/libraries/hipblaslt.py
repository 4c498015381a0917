"""hipBLASLt, which runs GEMMs of some types on some targets. Frameworks use rocBLAS otherwise."""

from collections.abc import Mapping, Sequence

from rocsmith.libraries.library import Library, Mode
from rocsmith.libraries.tensile import TensileFiles, TensileLayout
from rocsmith.spec.targets import Target
from rocsmith.spec.workloads import Gemm, Workload
from rocsmith.subjects.subject import Subject

_TENSILE = TensileLayout(
    variable="HIPBLASLT_TENSILE_LIBPATH",
    folders=("hipblaslt/*/library", "hipblaslt/library", "../hipblaslt/library", "library"),
    needs=("TensileLiteLibrary_lazy_Mapping",),
)
_TENSILE_TYPES = {"fp16": "HH", "bf16": "BB", "fp32": "SS", "fp64": "DD"}


class HipBlasLt(Library):
    name = "hipBLASLt"
    stem = "libhipblaslt"
    probe = "gemm.so"
    data_files = "/hipblaslt/"
    tensile = _TENSILE
    failed_calls: Mapping[str, str] = {"hipblasLtMatmul": "gemm-launch-failed"}

    def runs(self, workload: Workload) -> bool:
        return isinstance(workload, Gemm) and "hipblaslt" in workload.through

    def supports(self, subject: Subject, target: Target, workload: Workload) -> bool:
        """Look for the type in the target's index. If that is unreadable, let the run fail."""
        files = TensileFiles.of(subject, self.require(subject), _TENSILE)
        processor = subject.served.get(target.name, target.name)
        if processor not in files.mentioned:
            return False
        parts = files.parts_for(processor)
        return not parts or any(
            f"_Type_{_TENSILE_TYPES[workload.dtype]}_" in part for part in parts
        )

    def modes(self, workload: Workload) -> Sequence[Mode]:
        return [Mode("hipblaslt", title="through hipblaslt")]


HIPBLASLT = HipBlasLt()
