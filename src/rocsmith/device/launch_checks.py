"""Whether a launch is legal, told from its shape, its arguments and the live allocations."""

import bisect
import math
from collections.abc import Iterator, Sequence

from rocsmith.device.kernels import MAX_GROUP_SIZE, Kernel
from rocsmith.findings import sightings
from rocsmith.spec.targets import Processor

WRAP = 1 << 32
_ELEMENT_SIZES = (2, 4)


class Memory:
    """The allocations that are live."""

    def __init__(self) -> None:
        self.starts: list[int] = []
        self.sizes: dict[int, int] = {}

    def allocate(self, address: int, size: int) -> None:
        bisect.insort(self.starts, address)
        self.sizes[address] = size

    def free(self, address: int) -> bool:
        if known := address in self.sizes:
            self.starts.remove(address)
            del self.sizes[address]
        return known

    def holds(self, address: int, size: int) -> bool:
        index = bisect.bisect_right(self.starts, address) - 1
        return index >= 0 and address + size <= self.starts[index] + self.sizes[self.starts[index]]


def shape_faults(
    kernel: Kernel, processor: Processor, items: Sequence[int], group: Sequence[int], more_lds: int
) -> Iterator[str]:
    if 0 in items or 0 in group:
        yield f"has an empty grid: {items} work-items in groups of {group}"
        return
    if max(items) >= WRAP:
        yield f"has a grid of {items} work-items, which does not fit 32 bits"
    if (size := math.prod(group)) > (most := min(kernel.max_group_size, MAX_GROUP_SIZE)):
        yield f"allows {most} work-items in a group, and got {size}"
    if (lds := kernel.lds + more_lds) > processor.lds_kib << 10:
        yield f"needs {lds:,} bytes of LDS, and the device has {processor.lds_kib << 10:,}"
    groups = math.ceil(items[1] / group[1])
    if groups > (most := processor.max_groups_y or groups):
        yield f"has {groups:,} work-groups in y, and the device allows {most:,}"


def argument_faults(kernel: Kernel, arguments: bytes, memory: Memory) -> Iterator[tuple[str, str]]:
    """Each with its finding's code."""
    if (short := kernel.argument_bytes - len(arguments)) > 0:
        sizes = f"{kernel.argument_bytes} bytes of arguments, and got {len(arguments)}"
        detail = f"takes {sizes}: {short} too few"
        unused = "unused-argument-missing" in sightings(f"{kernel.name} {detail}".encode())
        yield "unused-argument-missing" if unused else "launch-invalid", detail
    for offset in kernel.pointers:
        address = int.from_bytes(arguments[offset : offset + 8], "little")
        if address and not memory.holds(address, 0):
            detail = f"got a pointer at argument offset {offset} that is in no live allocation"
            yield "memory-access-fault", detail
        for detail in _wrapped_counts(kernel, arguments, memory.sizes.get(address, 0)):
            yield "index-overflow", detail


def _wrapped_counts(kernel: Kernel, arguments: bytes, size: int) -> Iterator[str]:
    """A kernel that is told a buffer's length modulo 2^32 succeeds on a part of it."""
    for count in (size // element for element in _ELEMENT_SIZES if size // element > WRAP):
        told = count % WRAP
        words = (int.from_bytes(arguments[at : at + 4], "little") for at in kernel.words)
        if told >= 1 << 16 and told in words:  # A smaller value could be there by chance.
            yield f"was told that a buffer of {count:,} elements has {told:,}"
