"""rocBLAS, which runs GEMMs."""

from collections.abc import Mapping, Sequence

from rocsmith.libraries.library import Library, Mode
from rocsmith.libraries.tensile import TensileLayout
from rocsmith.spec.workloads import Gemm, Workload


class RocBlas(Library):
    name = "rocBLAS"
    stem = "librocblas"
    probe = "gemm.so"
    data_files = "/rocblas/"
    tensile = TensileLayout(
        variable="ROCBLAS_TENSILE_LIBPATH",
        folders=("rocblas/*/library", "rocblas/library", "../rocblas/library", "library"),
    )
    failed_calls: Mapping[str, str] = {"rocblas_gemm": "gemm-launch-failed"}

    def runs(self, workload: Workload) -> bool:
        return isinstance(workload, Gemm) and "rocblas" in workload.through

    def modes(self, workload: Workload) -> Sequence[Mode]:
        return [Mode("rocblas", title="through rocblas")]


ROCBLAS = RocBlas()
