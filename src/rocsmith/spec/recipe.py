"""A recipe: how one component is obtained and built, and which of its files ship."""

import re
from pathlib import PurePosixPath
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from rocsmith.errors import suggest
from rocsmith.findings import catalogue
from rocsmith.spec.document import Line, Model, Name, Versioned, invalid, matching
from rocsmith.spec.targets import ProcessorName

Part = Literal["common", "development", "target"]
LIBRARIES = "lib/x86_64-linux-gnu"
"""Where shared libraries are, below a prefix."""
DEFAULTS = "share/rocsmith/defaults"
"""Where each recipe's built-in settings are listed, for people and for `audit`."""


def _inside(path: str) -> str:
    if path.startswith("/") or ".." in PurePosixPath(path).parts:
        raise invalid(f'"{path}" leaves its folder. Write a relative path with no "..".')
    return path


def _finding_code(code: str) -> str:
    if code not in catalogue():
        raise invalid(f'unknown finding "{code}". {suggest(code, catalogue())}')
    return code


def _placeholders(*known: str) -> AfterValidator:
    def check(text: str) -> str:
        for name in re.findall(r"\{(\w*)\}", text):
            if name not in known:
                raise invalid(f'unknown placeholder "{{{name}}}". {suggest(name, known)}')
        return text

    return AfterValidator(check)


Version = Annotated[
    str, matching(r"^[0-9][0-9a-z.+~]{0,59}$", "a version such as 7.2.4 or 7.2~rc1")
]
DebianPackage = Annotated[
    str,
    matching(
        r"^[a-z0-9][a-z0-9.+-]+(/[a-z0-9][a-z0-9.-]*)?$", "a Debian package's NAME or NAME/SUITE"
    ),
]
RelativePath = Annotated[Line, AfterValidator(_inside)]
Pattern = Annotated[RelativePath, _placeholders("gfx")]
FindingCode = Annotated[str, AfterValidator(_finding_code)]
Variable = Annotated[str, matching(r"^[A-Za-z_][A-Za-z0-9_]*$", "the name of a variable")]
Environment = dict[Variable, Annotated[Line, _placeholders("prefix", "build")]]


class Source(Model):
    debian: tuple[DebianPackage, ...] = ()
    """Binary packages, unpacked without their dependencies. NAME/SUITE picks the suite."""
    debian_sources: tuple[DebianPackage, ...] = ()
    """Source packages. The upstream tarball of each is unpacked as NAME/ for the script."""
    files: tuple[RelativePath, ...] = ()
    """Files of the project, such as kernels/conv2d.hip."""


class Build(Model):
    script: str
    """Run by `sh -eu` in the sources. It installs into $DESTDIR/usr."""
    root: Name = "build"
    per_target: bool = False
    """Run once for each target, with $GFX set."""


class Selection(Model):
    """Files to ship. They keep their place below usr/, under the stack's prefix."""

    match: Pattern
    """A glob. A folder is taken whole. In the target part, {gfx} is the target's name."""
    exclude: tuple[Pattern, ...] = ()
    under: RelativePath | None = None
    """Keep the whole path instead, below this folder of the prefix."""
    optional: bool = False
    """Matching nothing is no error."""


Selections = tuple[
    Annotated[
        Selection,
        BeforeValidator(
            lambda value: {"match": value} if isinstance(value, str) else value,
            json_schema_input_type=Selection | str,
        ),
    ],
    ...,
]


class Defaults(Model):
    """Settings that hold in any process that loads the libraries, with nothing to export."""

    libraries: tuple[RelativePath, ...] = Field(min_length=1)
    """The staged libraries that carry the settings, as paths below the prefix."""
    environment: Environment = Field(default_factory=dict)
    """What those libraries see for variables that the user has not set."""
    prepend: Environment = Field(default_factory=dict)
    """Words put before the user's value, in the environment of the whole process."""


class Migration(Model):
    """Keras 2 models to rewrite in the Keras 3 layout."""

    match: RelativePath
    """A glob below the prefix."""
    reader: RelativePath
    """A program of a required recipe that loads models and checks their test vectors."""


class Repair(Model):
    """A change to what upstream ships."""

    cures: FindingCode
    why: Line
    environment: Environment = Field(default_factory=dict)
    """Joins the recipe's defaults."""
    omit: tuple[RelativePath, ...] = ()
    """Globs below the prefix for files that must not ship. The report names each file."""
    loses: Line | None = None
    """What users go without, because of `omit`."""
    targets: tuple[ProcessorName, ...] = ()
    """Limits `environment` and `omit` to these targets."""
    files: Selections = ()
    """Joins the common part."""
    links: dict[RelativePath, Line] = Field(default_factory=dict)
    """Symbolic links for the common part: the path below the prefix, and what it points to."""
    migrate: Migration | None = None

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        shared = self.files or self.links or self.migrate
        if not (self.environment or self.omit or shared):
            keys = '"environment", "files", "links", "omit" or "migrate"'
            raise invalid(f"this repair changes nothing. Give {keys}.")
        if self.targets and shared:
            raise invalid('"targets" limits only "environment" and "omit".', "targets")
        if bool(self.omit) != bool(self.loses):
            raise invalid('"omit" and "loses" go together: say what users go without.', "omit")
        return self


class Limit(Model):
    """A failure that is known and has no cure. It is an error once it no longer fails."""

    workload: Name
    finding: FindingCode
    why: Line


class Recipe(Versioned):
    """recipes/NAME/recipe.yaml."""

    name: Name
    version: Version
    license: Line
    """An SPDX expression."""
    source: Source
    requires: tuple[Name, ...] = ()
    build: Build | None = None
    files: dict[Part, Selections] = Field(default_factory=dict)
    """What goes into the common package, the development package and each target's package."""
    defaults: Defaults | None = None
    repairs: tuple[Repair, ...] = ()
    limits: tuple[Limit, ...] = ()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for index, repair in enumerate(self.repairs):
            if repair.environment and not self.defaults:
                message = 'no library carries this setting. Name one in "defaults.libraries".'
                raise invalid(message, "repairs", index, "environment")
        if self.build and self.build.per_target and "target" not in self.files:
            raise invalid('a build per target ships nothing without "files.target".', "build")
        return self
