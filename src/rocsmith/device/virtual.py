"""The virtual device for a target, and running the probe on it."""

import re
from enum import IntEnum

from rocsmith.device import binaries
from rocsmith.errors import UsageError
from rocsmith.roots.machine import Machine
from rocsmith.roots.sandbox import Sandbox
from rocsmith.roots.subject import Subject
from rocsmith.spec.targets import Card, Target
from rocsmith.spec.workloads import Workload

PROBE = "/tmp/probe"
"""Where the folder from `binaries.probe` is shown."""
CODE = "/tmp/code"
"""Where the device writes code objects, and looks for the libraries that are made of them."""
IR = "ir"
"""In a compiler's cache: the folder where the probe keeps IR, beside the code that came of it."""
_COMPILED = "/tmp/compiled"
_FEATURE_CODES = {None: 0, False: 2, True: 3}


class Level(IntEnum):
    """As in virtual.h."""

    RECORD = 0
    CAPTURE = 1
    EXECUTE = 2
    SAMPLE = 3


def at(level: Level, *, waves_reversed: bool = False) -> dict[str, str]:
    return _variables({"LEVEL": int(level), "REVERSED": int(waves_reversed), "FOLDER": CODE})


def memory(gib: int) -> dict[str, str]:
    return _variables({"MEMORY": gib << 30})


def _variables(values: dict[str, object]) -> dict[str, str]:
    return {f"ROCSMITH_DEVICE_{name}": str(value) for name, value in values.items()}


def require_card(target: Target) -> Card:
    if target.card is None:
        raise UsageError(
            f"{target.name} is a generic target, which no device is.",
            fix="Name one of the targets that it covers. `rocsmith targets` lists them.",
        )
    return target.card


def settings(target: Target, subject: Subject) -> dict[str, str]:
    """The variables that tell the virtual device what it is."""
    version = re.search(r"\.so\.(\d+)(?:\.(\d+))?", subject.hip_runtime or "")
    major, minor = (int(version[1]), int(version[2] or 0)) if version else (6, 0)
    values = {
        "NAME": target.id,
        "MAJOR": int(target.name[3:-2]),
        "MINOR": int(target.name[-2]),
        "MACHINE": target.processor.elf_machine,
        "GENERIC_MACHINE": target.generic.elf_machine if target.generic else 0,
        "SRAMECC": _FEATURE_CODES[target.sramecc],
        "XNACK": _FEATURE_CODES[target.xnack],
        "MULTIPROCESSORS": target.multiprocessors,
        "WAVE": target.processor.wave,
        "LDS": target.processor.lds_kib << 10,
        "HIP_VERSION": major * 10_000_000 + minor * 100_000,
    }
    return _variables(values) | memory(require_card(target).memory_gib) | at(Level.RECORD)


def with_probe(machine: Machine, subject: Subject) -> Sandbox:
    """The subject with its own HIP runtime, and the probe."""
    sandbox = machine.sandbox(subject.tree).setting(subject.environment)
    if subject.compiler_cache:
        sandbox = sandbox.bind(subject.compiler_cache, _COMPILED, writable=True)
        sandbox = sandbox.setting(
            {
                "AMD_COMGR_CACHE_DIR": f"{_COMPILED}/comgr",
                "ROCSMITH_DROP_UNUSED_MACROS": "1",
                "ROCSMITH_IR": f"{_COMPILED}/{IR}",
            }
        )
    return sandbox.bind(binaries.probe(machine), PROBE)


def with_device(machine: Machine, subject: Subject, target: Target) -> Sandbox:
    """The subject with the probe, on a virtual device."""
    sandbox = with_probe(machine, subject).setting(settings(target, subject))
    if subject.hip_runtime is None:
        return sandbox  # MIOpen will not load, and the loader will say why.
    device = binaries.virtual_runtime(machine, subject.tree.host(subject.hip_runtime))
    # hiprtc opens the runtime by name, so a preloaded library would be bypassed.
    return sandbox.bind(device, subject.hip_runtime)


def without_kernel_db(sandbox: Sandbox, subject: Subject) -> Sandbox:
    return sandbox.hiding(subject.databases, "*.kdb")


def probe_command(
    subject: Subject, workload: Workload | None, find: str = "default", *, folder: str = PROBE
) -> list[str]:
    """The command that runs a workload. With none, it only asks the runtime for devices."""
    values = workload.model_dump() | {"find": find} if workload else {"op": "devices"}
    options = [f"{key}={_spelt(value)}" for key, value in values.items()]
    return [f"{folder}/probe", subject.miopen.path, f"{folder}/workloads.so", *options]


def _spelt(value: object) -> str:
    if isinstance(value, tuple):
        return ",".join(map(str, value))
    return str(int(value) if isinstance(value, bool) else value)
