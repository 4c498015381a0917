"""Command lines of the probe, the program that runs a workload or the self-test."""

from rocsmith.device.virtual import BINARIES
from rocsmith.libraries import registry
from rocsmith.libraries.library import Library, Mode
from rocsmith.spec.workloads import Workload
from rocsmith.subjects.subject import Subject


def workload_command(
    subject: Subject, workload: Workload, library: Library | None = None, mode: Mode | None = None
) -> list[str]:
    """Return the command that runs a workload, by default in its first library's first mode."""
    library = library or registry.meant_for(workload)[0]
    mode = mode or library.modes(workload)[0]
    values = workload.model_dump() | {"find": mode.name}
    options = [f"{key}={_spelt(value)}" for key, value in values.items()]
    return [f"{BINARIES}/probe", library.require(subject), f"{BINARIES}/{library.probe}", *options]


def self_test_command(library: str) -> list[str]:
    """Return the command of the self-test. `library` is the HIP runtime, or one that loads it."""
    return [f"{BINARIES}/probe", library, f"{BINARIES}/self-test.so"]


def _spelt(value: object) -> str:
    if isinstance(value, tuple):
        return ",".join(map(str, value))
    return str(int(value) if isinstance(value, bool) else value)
