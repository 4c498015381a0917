"""A kernel, as the metadata of its code object describes it."""

from dataclasses import dataclass

import msgpack

MAX_GROUP_SIZE = 1024
_LONGEST_NAME = 100


@dataclass(frozen=True)
class Kernel:
    name: str
    key: int = 0
    """Identifies the kernel by its name and its machine code together."""
    machine_code: int = 0
    """A hash of its code object's instructions and constants."""
    max_group_size: int = MAX_GROUP_SIZE
    argument_bytes: int = 0
    pointers: tuple[int, ...] = ()
    """The offsets of the arguments that point to global memory."""
    words: tuple[int, ...] = ()
    """The offsets of the 32-bit values, alone or in a structure."""

    @classmethod
    def parse(cls, key: int, machine_code: int, packed: bytes) -> "Kernel":
        metadata = msgpack.unpackb(packed)
        given = [
            argument
            for argument in metadata.get(".args", ())
            if not argument[".value_kind"].startswith("hidden")
        ]
        return cls(
            name=metadata[".name"],
            key=key,
            machine_code=machine_code,
            max_group_size=metadata.get(".max_flat_workgroup_size") or MAX_GROUP_SIZE,
            argument_bytes=max(
                (argument[".offset"] + argument[".size"] for argument in given), default=0
            ),
            pointers=tuple(
                argument[".offset"]
                for argument in given
                if argument[".value_kind"] == "global_buffer"
            ),
            words=tuple(
                at
                for argument in given
                if argument[".value_kind"] == "by_value" and argument[".size"] != 8
                for at in range(argument[".offset"], argument[".offset"] + argument[".size"] - 3, 4)
            ),
        )


def shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[:_LONGEST_NAME]}..."
