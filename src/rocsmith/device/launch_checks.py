"""Checking that a launch is legal, from its shape and its arguments."""

import math
from collections.abc import Iterator, Sequence

from rocsmith.device.kernels import MAX_GROUP_SIZE, Kernel
from rocsmith.findings.signatures import sightings
from rocsmith.spec.targets import Processor

WRAP = 1 << 32
_ELEMENT_SIZES = (2, 4)
_STRAY, _ON_ANOTHER_CARD = 0, 2  # As in launch.c.


def shape_faults(
    processor: Processor,
    items: Sequence[int],
    group: Sequence[int],
    lds: int,
    max_group_size: int = MAX_GROUP_SIZE,
) -> Iterator[str]:
    """Yield a description of each limit that a launch's grid, work-group or LDS breaks."""
    if 0 in items or 0 in group:
        yield f"has an empty grid: {items} work-items in groups of {group}"
        return
    if max(items) >= WRAP:
        yield f"has a grid of {items} work-items, which does not fit 32 bits"
    if (size := math.prod(group)) > (most := min(max_group_size, MAX_GROUP_SIZE)):
        yield f"allows {most} work-items in a group, and got {size}"
    if lds > processor.lds_kib << 10:
        yield f"needs {lds:,} bytes of LDS, and the device has {processor.lds_kib << 10:,}"
    for index, axis, limit in ((1, "y", processor.max_groups_y), (2, "z", processor.max_groups_z)):
        if limit and (groups := math.ceil(items[index] / group[index])) > limit:
            yield f"has {groups:,} work-groups in {axis}, and the device allows {limit:,}"


def size_faults(kernel: Kernel, given: int) -> Iterator[tuple[str, str]]:
    """Yield a finding's code and detail if the caller gave too few bytes of arguments."""
    if (short := kernel.argument_bytes - given) > 0:
        sizes = f"{kernel.argument_bytes} bytes of arguments, and got {given}"
        detail = f"takes {sizes}: {short} too few"
        unused = "unused-argument-missing" in sightings(f"{kernel.name} {detail}".encode())
        yield "unused-argument-missing" if unused else "launch-invalid", detail


def pointer_faults(
    kernel: Kernel, arguments: str, pointees: Sequence[int]
) -> Iterator[tuple[str, str]]:
    """Yield (code, detail) for each stray pointer, and each length that has wrapped at 2^32.

    `arguments` is in hex. `pointees` has, for each pointer, the size of the buffer that it starts.
    """
    for offset, size in zip(kernel.pointers, pointees, strict=True):
        if size == _STRAY:
            detail = f"got a pointer at argument offset {offset} that is in no live allocation"
            yield "memory-access-fault", detail
        elif size == _ON_ANOTHER_CARD:
            detail = f"got a pointer at argument offset {offset} to another card's buffer"
            yield "memory-access-fault", f"{detail}, without hipDeviceEnablePeerAccess"
        elif size > WRAP:
            for detail in _wrapped_counts(kernel, bytes.fromhex(arguments), size):
                yield "index-overflow", detail


def _wrapped_counts(kernel: Kernel, arguments: bytes, size: int) -> Iterator[str]:
    """Find arguments that hold a buffer's length modulo 2^32. The kernel would skip the rest."""
    for count in (size // element for element in _ELEMENT_SIZES if size // element > WRAP):
        told = count % WRAP
        words = (int.from_bytes(arguments[at : at + 4], "little") for at in kernel.words)
        if told >= 1 << 16 and told in words:  # A smaller value could be there by chance.
            yield f"was told that a buffer of {count:,} elements has {told:,}"
