"""The parts of a result that only some commands have."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from rocsmith.spec.recipe import Limit, Repair

Compiles = Literal["no", "maybe", "yes"]
KEPT = ".rocsmith-kept"
"""The folder of a compiled or staged build that has src/ and build/, if tests need them."""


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
    """NAME/VERSION#DIGEST of the build's inputs, followed by :DIGEST for a target's build."""
    cached: bool
    why: tuple[str, ...]
    """What has changed, if the build is not cached."""
    compiles: Compiles = field(default="no", kw_only=True)
    """Whether the recipe's script runs. If it does not, a build that is not cached only stages.

    A plan says "maybe" if that depends on whether a requirement is staged with other files.
    """


@dataclass(frozen=True)
class FinishedBuild(PlannedBuild):
    folder: Path
    """The staged files, in one folder for each part."""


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
    """(recipe name, repair) pairs."""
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
    """Why they are kept, worded to follow a file's name."""


@dataclass(frozen=True)
class Slimmed:
    """From `slim`. Sizes are in bytes, unpacked. A file with several names counts once."""

    libraries: tuple[LibrarySize, ...]
    kept: tuple[KeptFiles, ...]
    """The files that were left as they are, because slim does not know their format."""
    out: Path | None = None
    """What was written. None after a dry run or a failed proof."""

    @property
    def before(self) -> int:
        return sum(library.before for library in self.libraries)

    @property
    def after(self) -> int:
        return sum(library.after for library in self.libraries)
