"""A kernel, as the metadata of its code object describes it."""

from dataclasses import dataclass

import msgpack

MAX_GROUP_SIZE = 1024
_LONGEST_NAME = 100


@dataclass(frozen=True)
class Kernel:
    name: str
    key: int
    """Names the kernel with its machine code."""
    machine_code: int
    """A hash of its code object's instructions and constants."""
    max_group_size: int
    argument_bytes: int
    pointers: tuple[int, ...]
    """The offsets of the arguments that point to global memory."""
    words: tuple[int, ...]
    """The offsets of the 32-bit values, alone or in a structure."""

    @classmethod
    def parse(cls, key: int, machine_code: int, packed: bytes) -> "Kernel":
        metadata = msgpack.unpackb(packed)
        given = [a for a in metadata.get(".args", ()) if not a[".value_kind"].startswith("hidden")]
        return cls(
            metadata[".name"],
            key,
            machine_code,
            metadata.get(".max_flat_workgroup_size") or MAX_GROUP_SIZE,
            max((a[".offset"] + a[".size"] for a in given), default=0),
            tuple(a[".offset"] for a in given if a[".value_kind"] == "global_buffer"),
            tuple(
                at
                for a in given
                if a[".value_kind"] == "by_value" and a[".size"] != 8
                for at in range(a[".offset"], a[".offset"] + a[".size"] - 3, 4)
            ),
        )


def shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[:_LONGEST_NAME]}..."
