"""The repair that takes parts out of a lazy Tensile index, so that their kernels are never chosen.

An index is a tree of rows, each a predicate and a library. The first row that matches a problem
serves it. So once a row is gone, its problems reach a later one, such as the fallback kernels.
"""

import fnmatch
from pathlib import Path
from typing import Any

import msgpack

from rocsmith.errors import BuildError
from rocsmith.libraries import tensile


def omit_parts(folder: Path, pattern: str) -> list[str]:
    """Remove the parts whose names match from a folder's indexes, and delete their files.

    Return the names of the parts. There are none if no index has such a part.
    """
    files = sorted(folder.iterdir())
    indexes = (file for file in files if tensile.is_index(file.name) and file.suffix == ".dat")
    parts = sorted({part for index in indexes for part in _drop_rows(index, pattern)})
    for file in files:
        if file.name.partition(".")[0] in parts:
            file.unlink()
    return parts


def _drop_rows(index: Path, pattern: str) -> list[str]:
    dropped = []

    def without_matches(entry: dict[Any, Any]) -> dict[Any, Any]:
        for row in list(entry.get("rows", ())):
            library = row["library"]
            is_part = library["type"] == "Placeholder"
            if is_part and fnmatch.fnmatchcase(library["value"], pattern):
                entry["rows"].remove(row)
                dropped.append(library["value"])
        return entry

    if not tensile.read_index(index):
        raise BuildError(f"Cannot repair {index.name}, which is not MessagePack.")
    tree = msgpack.unpackb(index.read_bytes(), object_hook=without_matches, strict_map_key=False)
    if dropped:
        index.unlink()  # A staged file is a hard link into the cache.
        index.write_bytes(msgpack.packb(tree))
    return dropped
