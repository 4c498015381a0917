"""The one list of libraries, and the questions that are asked of all of them."""

from rocsmith.libraries.hipblaslt import HIPBLASLT
from rocsmith.libraries.library import Library
from rocsmith.libraries.miopen.library import MIOPEN
from rocsmith.libraries.rocblas import ROCBLAS
from rocsmith.libraries.tensile import TensileFiles
from rocsmith.spec.targets import Target
from rocsmith.spec.workloads import Gemm, Workload
from rocsmith.subjects.loader import Loaded
from rocsmith.subjects.scope import stem
from rocsmith.subjects.subject import Subject

LIBRARIES: tuple[Library, ...] = (
    MIOPEN,
    ROCBLAS,
    HIPBLASLT,
)
"""The first of these that a subject has decides which HIP runtime is the subject's."""


def installed_in(subject: Subject) -> list[Library]:
    return [library for library in LIBRARIES if library.find(subject)]


def meant_for(workload: Workload) -> list[Library]:
    """Return the libraries that run a workload. A GEMM names them in an order of its own."""
    libraries = [library for library in LIBRARIES if library.runs(workload)]
    if isinstance(workload, Gemm):
        order: tuple[str, ...] = workload.through
        libraries.sort(key=lambda library: order.index(library.name.lower()))
    return libraries


def chosen_for(subject: Subject, target: Target, workload: Workload) -> list[Library]:
    """Return the subject's libraries that a workload runs through on a target.

    A library that does not support the target or the workload is left out only if another does.
    """
    present = [library for library in meant_for(workload) if library.find(subject)]
    if len(present) <= 1:
        return present
    return [
        library for library in present if library.supports(subject, target, workload)
    ] or present


def hip_runtime(subject: Subject) -> str | None:
    """Return the libamdhip64 that the subject's first library loads, or else any that it has."""
    for library in installed_in(subject)[:1]:
        if runtime := subject.dependency(library.require(subject), "libamdhip64"):
            return subject.tree.resolve(runtime.path)
        if library.loads_runtime:
            return None
    return subject.library("libamdhip64")


def runtime_loader(subject: Subject) -> str | None:
    """Return the file that the self-test opens to get the subject's HIP runtime."""
    paths = (library.find(subject) for library in LIBRARIES if library.loads_runtime)
    return next(filter(None, paths), None) or hip_runtime(subject)


def tensile_files(subject: Subject, binary: Loaded) -> TensileFiles | None:
    """Return the Tensile files of a binary, if it is a library that has some."""
    for library in LIBRARIES:
        if library.tensile and library.stem == stem(binary):
            return TensileFiles.of(subject, binary.path, library.tensile)
    return None
