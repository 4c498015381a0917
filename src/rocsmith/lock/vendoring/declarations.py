"""A dependency as a project declares it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from pydantic import ValidationError

from rocsmith.lock.pinned_sources import Vendored
from rocsmith.spec.source import Fetched

SOURCES = "/src"
"""Where a build has its sources."""

Variables = Mapping[str, tuple[str, ...]]
"""Each value that a CMake variable may have, whichever branches are taken."""


@dataclass(frozen=True)
class Declaration:
    asked: Fetched
    vendored: Vendored
    label: str
    """Its key in the lock, after the recipe's name."""
    mirrors: tuple[str, ...] = ()
    subfolder: str = "."
    """Where its own project is, in its files."""
    variables: Variables = field(default_factory=dict)
    """What its own project inherits."""


@dataclass(frozen=True)
class Unreadable:
    """A declaration that cannot be pinned as it is written."""

    name: str
    why: str

    @classmethod
    def of(cls, name: str, error: ValidationError) -> "Unreadable":
        return cls(name, error.errors()[0]["msg"])
