"""Files that are builds of one thing for different targets, of which a program loads one.

Siblings have the same path once the names of targets are taken out of it.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, Self, TypeVar

from rocsmith.check.audit.rules import RULES
from rocsmith.spec.targets import Target

_LABEL = re.compile(rf"(?i)(?P<before>[-_.]?){RULES['target_label']}(?P<after>[-_.]?)")


@dataclass(frozen=True)
class Place:
    """What a file's path says of its target."""

    shared: str
    """The path without the names of targets."""
    label: str | None
    """The last of those names, such as gfx90a, gfx110x or mi300."""

    @classmethod
    def of(cls, path: str, prefix: str = "") -> Self:
        """Parse a path. Target names in `prefix`, the folder that the user named, are ignored."""
        prefix = prefix if path.startswith(f"{prefix}/") else ""
        inside = path.removeprefix(prefix)
        labels = [found["name"].lower() for found in _LABEL.finditer(inside)]
        for pattern, replacement in RULES["target_prefixes"].items():
            inside = re.sub(pattern, replacement, inside)
        shared = _LABEL.sub(lambda found: found["before"] and found["after"], inside)
        return cls(prefix + re.sub("/+", "/", shared), labels[-1] if labels else None)


def above_labels(folder: str, prefix: str) -> str:
    """Return a folder's path up to the first part that is named for a target."""
    start = len(prefix) if f"{folder}/".startswith(f"{prefix}/") else 0
    found = _LABEL.search(folder, start)
    return folder[: folder.rfind("/", 0, found.start("name"))] if found else folder


class _Placed(Protocol):
    @property
    def place(self) -> Place: ...


P = TypeVar("P", bound=_Placed)


def candidates(siblings: Sequence[P], device: Target) -> Sequence[P]:
    """Return the siblings that a program may pick for a device: those named for it, or else all."""
    return [file for file in siblings if file.place.label == device.name] or siblings
