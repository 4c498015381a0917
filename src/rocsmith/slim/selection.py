"""Which targets' code and files stay."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

from rocsmith.formats.code_objects import code_named
from rocsmith.formats.offload import BundleEntry
from rocsmith.formats.placeholders import placeholder
from rocsmith.spec.targets import Target, Targets

# In MIOpen's file names a count in hex may follow: gfx90878 is gfx908 with 120 compute units.
TARGET_NAME = re.compile(r"gfx\d+(?:-\d+)?-generic|gfx(?:1\d\d[0-9a-f]|[6-9]\d[0-9a-f])")
# In the name of a family, x stands for any digit: gfx110x, gfx11xx, gfx94X.
_FAMILY = re.compile(r"gfx(?:1\d[\dxX]|[6-9][\dxX])[xX]")
_TARGET_OR_FAMILY = re.compile(f"{TARGET_NAME.pattern}|{_FAMILY.pattern}")


class NotUnderstoodError(Exception):
    """A file cannot be slimmed. The message completes a sentence that starts with its name."""


@dataclass(frozen=True)
class Selection:
    """The targets to keep. Every xnack and sramecc variant of a chosen processor stays."""

    chosen: tuple[str, ...]
    """Processors, and the generic targets whose code they run."""
    processors: Mapping[int, str]
    """Every known name, by its ELF machine number."""

    @classmethod
    def of(cls, table: Targets, targets: Iterable[Target]) -> Self:
        names = {target.name for target in targets}
        names |= {
            name for name, processor in table.processors.items() if processor.generic in names
        }
        names |= {generic for name in names if (generic := table.processors[name].generic)}
        return cls(tuple(sorted(names)), table.by_elf_machine)

    def drops(self, name: str) -> bool:
        """Whether code for a target or family goes. An unknown generic one stays, to be safe."""
        if _FAMILY.fullmatch(name):
            members = re.compile("gfx" + name[3:].lower().replace("x", "."))
            return not any(map(members.fullmatch, self.chosen))
        if name in self.chosen or not TARGET_NAME.fullmatch(name):
            return False
        return not name.endswith("-generic") or name in self.processors.values()

    def drops_entry(self, entry: BundleEntry) -> bool:
        code = code_named(entry.name)
        return bool(entry.has_content and code and self.drops(code.name))

    def placeholder_for(self, entry: BundleEntry) -> bytes:
        """Return what stands in a fat binary for an entry that is dropped."""
        code, machines = code_named(entry.name), {name: n for n, name in self.processors.items()}
        return placeholder(machines.get(code.name, 0) if code else 0)

    def names_chosen(self, path: str) -> bool:
        return any(name in self.chosen for name in _named_in(path))

    def names_chosen_family(self, path: str) -> bool:
        return any(_FAMILY.fullmatch(name) and not self.drops(name) for name in _named_in(path))

    def names_others(self, path: str) -> bool:
        """Whether a path is named for targets, and all of those are dropped."""
        return bool(names := _named_in(path)) and all(map(self.drops, names))


def _named_in(path: str) -> list[str]:
    """Return the targets and families in the last part of a path that has any."""
    if "gfx" not in path:
        return []
    return next(filter(None, map(_TARGET_OR_FAMILY.findall, reversed(path.split("/")))), [])
