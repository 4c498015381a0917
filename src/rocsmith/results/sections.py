"""The parts of a result that only some commands have."""

from dataclasses import dataclass
from pathlib import Path

from rocsmith.spec.recipe import Limit, Repair


@dataclass(frozen=True)
class Artifact:
    path: str
    """Relative to the output folder."""
    format: str
    sha256: str
    size: int


@dataclass(frozen=True)
class CardSupport:
    target: str
    stopped_by: tuple[str, ...]
    """The libraries that have nothing for this target. Empty if every one has code for it."""


@dataclass(frozen=True)
class Audited:
    """From `audit`."""

    cards: tuple[CardSupport, ...] = ()
    """Each known card, with the libraries that have nothing for it."""
    unjudged: tuple[str, ...] = ()
    """Sentences about files that could not be read."""


@dataclass(frozen=True)
class PlannedBuild:
    recipe: str
    target: str | None
    reference: str
    """The Conan reference, with the recipe's revision and the package id."""
    cached: bool
    why: tuple[str, ...]
    """What has changed, if the build is not cached."""


@dataclass(frozen=True)
class FinishedBuild(PlannedBuild):
    folder: Path
    """Has one folder for each part."""


@dataclass(frozen=True)
class RecipeVersion:
    recipe: str
    version: str
    sources: tuple[str, ...]
    """Each source that it is made from, with its version."""


@dataclass(frozen=True)
class Built:
    """From `build`, `release` and `merge`."""

    builds: tuple[FinishedBuild, ...] = ()
    components: tuple[RecipeVersion, ...] = ()
    repairs: tuple[tuple[str, Repair], ...] = ()
    """Each repair, after the name of its recipe."""
    limits: tuple[Limit, ...] = ()
    excluded: tuple[tuple[str, str, str], ...] = ()
    """From `build`: (recipe, target, reason) for each recipe that was not built for a target."""


@dataclass(frozen=True)
class Precompiled:
    """From `precompile`."""

    folder: str
    """Where in the subject the kernel databases among the artifacts belong."""


@dataclass(frozen=True)
class LibrarySize:
    library: str
    """A library with its data files, a program, or a folder of code objects."""
    before: int
    after: int


@dataclass(frozen=True)
class KeptFiles:
    folder: str
    names: tuple[str, ...]
    why: str
    """The end of a sentence that starts with one of the names."""


@dataclass(frozen=True)
class Slimmed:
    """Sizes are in bytes, unpacked. A file with several names counts once."""

    libraries: tuple[LibrarySize, ...]
    kept: tuple[KeptFiles, ...]
    """What slim does not understand."""
    out: Path | None = None
    """What was written. None after a dry run or a failed proof."""

    @property
    def before(self) -> int:
        return sum(each.before for each in self.libraries)

    @property
    def after(self) -> int:
        return sum(each.after for each in self.libraries)
