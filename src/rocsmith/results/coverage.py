"""How far each library with device code was checked."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, get_args

Checked = Literal["read", "loaded", "launched"]


@dataclass(frozen=True)
class Coverage:
    library: str
    targets: tuple[str, ...]
    """The targets that all of the library's kernels are compiled for."""
    partial: tuple[str, ...]
    """The targets that only some of its kernels are compiled for."""
    tensile: tuple[str, ...] | None
    """The targets that the library has Tensile files for, or None if it does not use Tensile."""
    path: str
    checked: Checked = "read"


def merged(rows: Iterable[Coverage]) -> tuple[Coverage, ...]:
    """Keep one row for each file, with the furthest that it was checked."""
    by_path: dict[str, Coverage] = {}
    for row in rows:
        old = by_path.setdefault(row.path, row)
        checked = max(old.checked, row.checked, key=get_args(Checked).index)
        tensile = old.tensile if row.tensile is None else (*(old.tensile or ()), *row.tensile)
        targets = tuple(dict.fromkeys((*old.targets, *row.targets)))
        by_path[row.path] = replace(
            old, checked=checked, targets=targets, tensile=tensile and tuple(dict.fromkeys(tensile))
        )
    return tuple(by_path.values())
