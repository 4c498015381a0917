"""How much memory this process can still take."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

# For cgroup v2 and v1: the mount's folder, the files with the limit and the usage, and the key in
# memory.stat for the page cache that can be reclaimed.
_GROUP_FILES = {
    "": ("", "memory.max", "memory.current", "inactive_file"),
    "memory": ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


def available_memory(top: Path = Path("/")) -> int:
    """Return the free memory in bytes, within the limits of this process's control groups."""
    free = _value((top / "proc/meminfo").read_text(), "MemAvailable:") << 10
    return min([free, *_room_in_groups(top)])


def _room_in_groups(top: Path) -> Iterator[int]:
    with suppress(OSError):
        for line in (top / "proc/self/cgroup").read_text().splitlines():
            _, controller, path = line.split(":", 2)
            if controller in _GROUP_FILES:
                mount, limit, use, cache = _GROUP_FILES[controller]
                own = Path(path.lstrip("/"))
                for folder in (top / "sys/fs/cgroup" / mount / p for p in (own, *own.parents)):
                    with suppress(OSError, ValueError):  # No limit is written as "max".
                        spare = _value((folder / "memory.stat").read_text(), cache)
                        yield (
                            spare
                            + int((folder / limit).read_text())
                            - int((folder / use).read_text())
                        )


def _value(text: str, key: str) -> int:
    found = re.search(rf"^{key}\s+(\d+)", text, re.MULTILINE)
    return int(found[1]) if found else 0
