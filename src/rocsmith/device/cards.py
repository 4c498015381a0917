"""A card of the virtual machine, with the numbers by which the kernel driver knows it."""

import functools
from dataclasses import dataclass
from typing import Any

from rocsmith.errors import UsageError
from rocsmith.knowledge import known
from rocsmith.spec.targets import Card, Target

MOST_CARDS = 16  # Also in preload.h.
VENDOR = 0x1002
_FIRST_GPU_ID, _FIRST_RENDER_NODE = 4242, 128  # Also in driver.h.
_FIRST_BUS = 3
_NO_PCI_ID = "7fff:00"
"""An id that no card has. Below gfx11, the runtime would trust a wrong one over the target."""


@dataclass(frozen=True)
class DriverFacts:
    """An entry of topology.yaml."""

    family: int
    waves_of_a_simd: int
    asic: str
    units_of_a_die: int | None = None


@functools.cache
def _facts_of(processor: str) -> DriverFacts:
    facts: dict[str, Any] = {}
    for prefix, own in known("device/topology.yaml").items():
        if processor.startswith(prefix):
            facts |= own
    return DriverFacts(**facts)


@dataclass(frozen=True)
class VirtualCard:
    target: Target
    index: int
    """Its place among the machine's cards."""
    memory: int
    """The bytes that its buffers may have."""

    @property
    def model(self) -> Card:
        return require_card(self.target)

    @property
    def facts(self) -> DriverFacts:
        return _facts_of(self.target.name)

    @property
    def version(self) -> int:
        """The driver's number for the processor: 110002 for gfx1102."""
        name = self.target.name
        return int(name[3:-2]) * 10_000 + int(name[-2], 16) * 100 + int(name[-1], 16)

    @property
    def simds_of_a_unit(self) -> int:
        return 2 if self.target.processor.wave == 32 else 4

    @property
    def simds(self) -> int:
        return self.model.compute_units * self.simds_of_a_unit

    @property
    def device_id(self) -> int:
        return int((self.model.pci_id or _NO_PCI_ID)[:4], 16)

    @property
    def revision(self) -> int:
        return int((self.model.pci_id or _NO_PCI_ID)[5:], 16)

    @property
    def is_apu(self) -> bool:
        return self.model.reserved_mib is not None

    @property
    def reserved_memory(self) -> int:
        return (self.model.reserved_mib or 0) << 20

    @property
    def gpu_id(self) -> int:
        return _FIRST_GPU_ID + self.index

    @property
    def unique_id(self) -> int:
        return self.gpu_id << 48 | self.device_id << 32 | self.gpu_id

    @property
    def render_node(self) -> int:
        return _FIRST_RENDER_NODE + self.index

    @property
    def bus(self) -> int:
        return _FIRST_BUS + self.index

    @property
    def pci_address(self) -> str:
        return f"0000:{self.bus:02x}:00.0"

    @property
    def has_a_say_in_xnack(self) -> bool:
        """Linux leaves gfx8 out when it decides on a process's xnack mode."""
        return self.version >= 90_000

    def settings(self) -> dict[str, int]:
        """Return the fields of Card in preload.h."""
        processor = self.target.processor
        has_xnack = "xnack" in processor.features and processor.xnack != "never"
        return {
            "version": self.version,
            "family": self.facts.family,
            "device_id": self.device_id,
            "revision": self.revision,
            "bus": self.bus,
            "simds": self.simds,
            "memory": self.memory,
            "is_apu": self.is_apu,
            "reserved_memory": self.reserved_memory,
            "allows_xnack": has_xnack or not self.has_a_say_in_xnack,
        }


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
    if target.xnack and target.processor.xnack == "never":
        raise UsageError(f"Linux never turns xnack on for {target.name}.", fix="Leave out :xnack+.")
    return target.card
