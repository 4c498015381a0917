"""A stack: the recipes, package suites and targets that are released together."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from rocsmith.errors import suggest
from rocsmith.spec.document import Count, Line, Model, Name, Versioned, invalid, matching
from rocsmith.spec.recipe import Address, DebianPackage, RelativePath, Variable, Version
from rocsmith.spec.targets import ProcessorName

AbsolutePath = Annotated[
    str, matching(r"^(/[A-Za-z0-9_][A-Za-z0-9_.+-]*)+$", "an absolute path with no spaces")
]
Tag = Annotated[str, matching(r"^[\w.+-]+$", "the name of a linter's tag")]


class Suite(Model):
    accept_expired: bool = False
    """Lock against an index that is past its Valid-Until. The signature is still checked."""
    only_sources: tuple[Name, ...] = ()
    """Take only what these source packages build from the suite, and prefer it to all others."""
    keyring: RelativePath | None = None
    """A file of the project with the keys that sign the suite, if they are not Debian's."""


class Request(Model):
    """Debian packages to resolve."""

    suites: tuple[Name, ...] = Field(min_length=1)
    essential: bool = False
    """Include the packages that Debian marks as essential."""
    packages: tuple[Name, ...] = ()
    """Taken with their Depends."""
    without_depends: tuple[DebianPackage, ...] = ()
    """Taken alone. NAME/SUITE picks the suite."""


class RecipeRequest(Request):
    """What a recipe takes from Debian."""

    sources: tuple[DebianPackage, ...] = ()


class Extends(Model):
    """The distribution's MIOpen, for a stack that adds to it and ships none of its own."""

    root: Name
    """The root that the packages are tested over."""
    links: dict[AbsolutePath, AbsolutePath] = Field(default_factory=dict)
    """Symbolic links to add to that root, for the tests only."""
    environment: dict[Variable, Line] = Field(default_factory=dict)
    """Variables for the tests only."""


class Release(Model):
    """What a stack's packages are called, and what they hold."""

    version: Version
    revision: Count = 1
    summary: Line
    maintainer: Line
    homepage: Address | None = None
    prefix: AbsolutePath
    recipes: tuple[Name, ...] = Field(min_length=1)
    suites: tuple[Name, ...] = Field(min_length=1)
    """Where the recipes' Debian packages come from."""
    default_targets: tuple[ProcessorName, ...] = Field(min_length=1)
    supported_targets: tuple[ProcessorName, ...] = Field(min_length=1)
    unsupported_because: Line
    """Why any other target is refused."""
    workloads: tuple[Name, ...] = ("default",)
    extends: Extends | None = None
    image: Name | None = None
    """The name of a file in containers/."""
    overrides: dict[Literal["lintian", "rpmlint"], dict[Tag, Line]] = Field(default_factory=dict)
    """For each linter, the tags that the packages earn on purpose, each with its reason."""


class Stack(Versioned):
    """recipes/stacks/NAME.yaml."""

    name: Name
    suites: dict[Name, Suite]
    roots: dict[Name, Request]
    release: Release | None = None

    @model_validator(mode="after")
    def _references_hold(self) -> Self:
        for name, root in self.roots.items():
            self._check_suites(root.suites, "roots", name, "suites")
            named = tuple(package.partition("/")[2] for package in root.without_depends)
            self._check_suites(named, "roots", name, "without_depends")
        if self.release:
            self._check_suites(self.release.suites, "release", "suites")
            for needed in ("base", "tools"):
                if needed not in self.roots:
                    raise invalid(f'a stack with a release needs the root "{needed}".', "roots")
        return self

    def _check_suites(self, suites: tuple[str, ...], *location: str) -> None:
        for index, suite in enumerate(suites):
            if suite and suite not in self.suites:
                message = f'unknown suite "{suite}". {suggest(suite, self.suites)}'
                raise invalid(message, *location, index)


class Image(Versioned):
    """containers/NAME.yaml: the stack's base root, its common part and each target's part."""

    repository: Annotated[
        str, matching(r"^[a-z0-9]+([._/:-][a-z0-9]+)*$", "an image name with no tag")
    ]
    """The image's name. Its tag is made of the stack and the targets."""
    user: Annotated[str, matching(r"^[0-9]+(:[0-9]+)?$", "a numeric UID or UID:GID")] = "0"
    environment: dict[Variable, Line] = Field(default_factory=dict)
    command: tuple[Line, ...] = ("/bin/bash",)
    labels: dict[Line, Line] = Field(default_factory=dict)
