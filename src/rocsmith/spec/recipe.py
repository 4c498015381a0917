"""A recipe: how one component is obtained and built, and which of its files ship."""

import re
from pathlib import PurePosixPath
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from rocsmith.errors import suggest
from rocsmith.findings import catalogue
from rocsmith.spec.document import Line, Model, Name, Versioned, invalid
from rocsmith.spec.targets import ProcessorName

Part = Literal["common", "development", "target"]
LIBRARIES = "lib/x86_64-linux-gnu"
"""Where shared libraries are, below a prefix."""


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


Version = Annotated[str, Field(pattern=r"^[0-9][0-9a-z.+~]*$", max_length=60)]
DebianPackage = Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9.+-]+(/[a-z0-9][a-z0-9.-]*)?$")]
RelativePath = Annotated[Line, AfterValidator(_inside)]
Pattern = Annotated[RelativePath, _placeholders("gfx")]
FindingCode = Annotated[str, AfterValidator(_finding_code)]
Variable = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
Environment = dict[Variable, Annotated[Line, _placeholders("prefix", "build")]]


class Source(Model):
    debian: tuple[DebianPackage, ...] = ()
    """Binary packages, unpacked without their dependencies. NAME/SUITE picks the suite."""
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


class Repair(Model):
    """A change to what upstream ships."""

    cures: FindingCode
    why: Line
    environment: Environment = Field(default_factory=dict)
    """Joins the recipe's defaults."""
    targets: tuple[ProcessorName, ...] = ()
    """Limits `environment` to these targets."""
    files: Selections = ()
    """Joins the common part."""
    links: dict[RelativePath, RelativePath] = Field(default_factory=dict)
    """Symbolic links for the common part: the path below the prefix, and what it points to."""

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not (self.environment or self.files or self.links):
            raise invalid('this repair changes nothing. Give "environment", "files" or "links".')
        if self.targets and (self.files or self.links):
            raise invalid('"targets" limits "environment" only: files are shared.', "targets")
        return self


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

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for index, repair in enumerate(self.repairs):
            if repair.environment and not self.defaults:
                message = 'no library carries this setting. Name one in "defaults.libraries".'
                raise invalid(message, "repairs", index, "environment")
        if self.build and self.build.per_target and "target" not in self.files:
            raise invalid('a build per target ships nothing without "files.target".', "build")
        return self
