"""The virtual GPU for a target, as the files that the preloaded library reads.

A sandbox or a reproduction has these folders below TOP:

    bin       the library, the probe and the self-test
    device    `settings`, `own-files`, the cards' part of /sys, a `decoderN` for each, and `cores`
    trace     what each process did, and the `effort` of them all

A sandbox also has the file interpreter.so. A program's run has the folder `tests`, with
the journals of its test frameworks.
"""

import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

from rocsmith.device import binaries, pci, topology
from rocsmith.device.cards import MOST_CARDS, VirtualCard, require_card
from rocsmith.errors import UsageError
from rocsmith.formats.tree import Tree, make_folders
from rocsmith.spec.targets import Target

TOP = "/.rocsmith"  # Also in preload.h.
BINARIES = f"{TOP}/bin"
TESTS = f"{TOP}/tests"
PRELOAD_LIST = "/etc/ld.so.preload"
_CARD_UNDER_TEST = "ROCSMITH_CARD"  # Also in event.h.
_EMPTY_FOLDERS = ("devices/system", "class/net", "class/scsi_host", "devices/virtual/kfd/kfd/proc")
"""The host's CPUs are mounted on the first, and amd-smi lists the others."""
_GUARD_PAGES = 16  # As GUARD in driver.h.


class Level(IntEnum):
    """How much of a kernel runs. The values are those of preload.h."""

    RECORD = 0
    EXECUTE = 1
    SAMPLE = 2


@dataclass(frozen=True)
class VirtualGpu:
    target: Target
    beside: tuple[Target, ...] = ()
    """The machine's other cards, which the driver lists before the target's."""
    level: Level = Level.RECORD
    memory_gib: int | None = None
    """Overrides the size of the card's memory."""
    budget: int = 0
    """The effort, as interface.h counts it, after which the interpreter gives up, or 0."""
    waves_reversed: bool = False
    hides_sramecc: bool = False
    """Leave sramecc out of the name that HIP gives to MIOpen, for making a kernel database."""
    executes_runtime: bool = False
    """Take no shortcut for the runtime's own kernels, so that the interpreter executes them all."""

    @property
    def cards(self) -> tuple[VirtualCard, ...]:
        sizes = [require_card(other).memory_gib for other in self.beside]
        sizes.append(self.memory_gib or require_card(self.target).memory_gib)
        return tuple(
            VirtualCard(target, index, sizes[index] << 30)
            for index, target in enumerate((*self.beside, self.target))
        )

    @property
    def device_files(self) -> list[str]:
        nodes = (name for card in self.cards for name in pci.drm_nodes(card))
        return ["/dev/kfd", *(f"/dev/dri/{name}" for name in nodes)]

    def settings(self) -> dict[str, str]:
        """Return the settings that the preloaded library reads."""
        cards = self.cards
        modes = {card.target.processor.xnack for card in cards if card.has_a_say_in_xnack}
        numbers = {
            "is_virtual": True,
            "card_count": len(cards),
            "starts_with_xnack": modes == {"from-start"},
            # When kernels are executed, buffers lie so far apart that an access with a wrapped
            # 32-bit index is still nearest to the buffer that it was meant for.
            "gap": 2 << 20 if self.level == Level.RECORD else 32 << 30,
            "level": self.level,
            "budget": self.budget,
            "waves_reversed": self.waves_reversed,
            "hides_sramecc": self.hides_sramecc,
            "executes_runtime": self.executes_runtime,
        }
        rows = [card.settings() for card in cards]
        lists = {f"card.{name}": [row[name] for row in rows] for name in rows[0]}
        lists |= {name: [number] for name, number in numbers.items()}
        return {
            f"rocsmith.{name}": ",".join(str(int(number)) for number in values)
            for name, values in lists.items()
        }

    def variables(self) -> dict[str, str]:
        """Return ROCr's switches that give each allocation a buffer of its own, with a gap."""
        found = {"HSA_DISABLE_FRAGMENT_ALLOCATOR": "1", "HSA_SVM_GUARD_PAGES": str(_GUARD_PAGES)}
        xnack = self.target.xnack
        if xnack or (xnack is False and self.target.processor.xnack == "from-start"):
            found["HSA_XNACK"] = str(int(xnack))
        if self.beside:
            found[_CARD_UNDER_TEST] = self.cards[-1].pci_address
        return found


def require_machine(target: Target, beside: Sequence[Target]) -> None:
    """Raise UsageError unless the virtual GPU can model a card with these others beside it."""
    if len(beside) >= MOST_CARDS:
        raise UsageError(f"The virtual GPU has room for {MOST_CARDS - 1} cards beside the target.")
    for card in VirtualGpu(target, tuple(beside)).cards[:-1]:
        if card.target.xnack is not None:
            raise UsageError(
                f"{card.target} sets xnack, but a process has one mode for all cards.",
                fix="Set it in --gfx.",
            )
        if target.xnack and not card.settings()["allows_xnack"]:
            raise UsageError(
                f"Linux does not turn xnack on in a machine that has a {card.target.name}.",
                fix=f"Leave :xnack+ out of {target}.",
            )


def write_device(folder: Path, gpu: VirtualGpu | None, variables: Mapping[str, str]) -> None:
    """Fill TOP/device. `variables` reach the subject's libraries whatever the environment has."""
    entries = {**gpu.settings(), **gpu.variables(), **variables} if gpu else variables
    _write(folder / "settings", "".join(f"{name}={value}\0" for name, value in entries.items()))
    if not gpu:
        return
    texts, links = topology.files(gpu.cards), {"class/kfd/kfd": "devices/virtual/kfd/kfd"}
    for card in gpu.cards:
        texts |= pci.files(card)
        links |= pci.links(card)
    for path, text in texts.items():
        _write(folder / "sys" / path, text)
    for path, destination in links.items():
        make_folders((link := folder / "sys" / path).parent)
        link.symlink_to(posixpath.relpath(destination, posixpath.dirname(path)))
    for path in _EMPTY_FOLDERS:
        make_folders(folder / "sys" / path)


def _write(file: Path, text: str) -> None:
    make_folders(file.parent)
    file.write_text(text)
    file.chmod(0o644)


def preload_list(tree: Tree) -> str:
    """Return the content of PRELOAD_LIST: our library, and any that the subject lists itself."""
    return f"{BINARIES}/{binaries.LIBRARY}\n{tree.text(PRELOAD_LIST)}"
