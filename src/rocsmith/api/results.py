"""The result types of `plan` and `fetch`."""

from dataclasses import dataclass

from rocsmith.results.sections import PlannedBuild
from rocsmith.spec.targets import Target


@dataclass(frozen=True)
class Plan:
    targets: tuple[Target, ...]
    builds: tuple[PlannedBuild, ...]
    excluded: tuple[tuple[str, str, str], ...]
    """(recipe, target, reason) for each recipe that is not built for a target."""


@dataclass(frozen=True)
class Downloads:
    stack: str
    files: int
    size: int
