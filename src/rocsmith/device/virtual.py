"""The virtual GPU for a target, as the files that the preloaded library reads.

A sandbox or a reproduction has these folders below TOP:

    bin       the library, the probe and the self-test
    device    `settings`, `own-files`, the card's part of /sys, `decoder` and `cores`
    trace     what each process did, and the `effort` of them all

On the CPU level it also has the file interpreter.so. A program's run has the folder `tests`, with
the journals of its test frameworks.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

from rocsmith.device import binaries, topology
from rocsmith.errors import UsageError
from rocsmith.formats.tree import Tree, make_folders
from rocsmith.spec.targets import Card, Target

TOP = "/.rocsmith"  # Also in preload.h.
BINARIES = f"{TOP}/bin"
TESTS = f"{TOP}/tests"
PRELOAD_LIST = "/etc/ld.so.preload"
DEVICE_FILES = ("/dev/kfd", "/dev/dri/renderD128")
_GUARD_PAGES = 16  # As GUARD in driver.h.


class Level(IntEnum):
    """How much of a kernel runs. The values are those of preload.h."""

    RECORD = 0
    EXECUTE = 1
    SAMPLE = 2


@dataclass(frozen=True)
class VirtualGpu:
    target: Target
    level: Level = Level.RECORD
    memory_gib: int | None = None
    """Overrides the size of the card's memory."""
    budget: int = 0
    """The effort, as interface.h counts it, after which the interpreter gives up, or 0."""
    waves_reversed: bool = False
    hides_sramecc: bool = False
    """Leave sramecc out of the name that HIP gives to MIOpen, for making a kernel database."""

    @property
    def memory(self) -> int:
        return (self.memory_gib or require_card(self.target).memory_gib) << 30

    def settings(self) -> dict[str, int]:
        """Return the settings that the preloaded library reads."""
        return {
            "is_virtual": True,
            "version": topology.version(self.target),
            "family": topology.family(self.target),
            "device_id": topology.DEVICE_ID,
            "simds": topology.simds(self.target),
            "memory": self.memory,
            # When kernels are executed, buffers lie so far apart that an access with a wrapped
            # 32-bit index is still nearest to the buffer that it was meant for.
            "gap": 2 << 20 if self.level == Level.RECORD else 32 << 30,
            "level": self.level,
            "budget": self.budget,
            "waves_reversed": self.waves_reversed,
            "hides_sramecc": self.hides_sramecc,
        }

    def variables(self) -> dict[str, str]:
        """Return ROCr's switches that give each allocation a buffer of its own, with a gap."""
        apart = {"HSA_DISABLE_FRAGMENT_ALLOCATOR": "1", "HSA_SVM_GUARD_PAGES": str(_GUARD_PAGES)}
        return apart | ({"HSA_XNACK": "1"} if self.target.xnack else {})


def require_card(target: Target) -> Card:
    """Return a target's card, or raise UsageError if the virtual GPU cannot model one."""
    if target.processor.audit_only:
        raise UsageError(
            f"The virtual GPU has no model of {target.name}.", fix="`audit` can judge it."
        )
    if target.card is None:
        raise UsageError(
            f"{target.name} is a generic target, which no device is.",
            fix="Name one of the targets that it covers. `rocsmith targets` lists them.",
        )
    return target.card


def write_device(folder: Path, gpu: VirtualGpu | None, variables: Mapping[str, str]) -> None:
    """Fill TOP/device. `variables` reach the subject's libraries whatever the environment has."""
    numbers = gpu.settings() if gpu else {}
    entries = {f"rocsmith.{name}": str(int(value)) for name, value in numbers.items()}
    entries |= {**(gpu.variables() if gpu else {}), **variables}
    texts = {"settings": "".join(f"{name}={value}\0" for name, value in entries.items())}
    if gpu:
        described = topology.files(gpu.target.as_sold(), gpu.memory)
        texts |= {f"sys/{path}": text for path, text in described.items()}
        make_folders(folder / "sys/devices/system")
        make_folders(folder / "sys/class/kfd")
        (folder / "sys/class/kfd/kfd").symlink_to("../../devices/virtual/kfd/kfd")
    for path, text in texts.items():
        make_folders((folder / path).parent)
        (folder / path).write_text(text)
        (folder / path).chmod(0o644)


def preload_list(tree: Tree) -> str:
    """Return the content of PRELOAD_LIST: our library, and any that the subject lists itself."""
    return f"{BINARIES}/{binaries.LIBRARY}\n{tree.text(PRELOAD_LIST)}"
