"""A stack: the recipes, package suites and targets that are released together."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from rocsmith.errors import suggest
from rocsmith.spec.document import Count, Line, Model, Name, Sha256, Versioned, invalid, matching
from rocsmith.spec.fields import Address, DebianPackage, RelativePath, Variable, Version
from rocsmith.spec.targets import ProcessorName

AbsolutePath = Annotated[
    str, matching(r"^(/\.?[A-Za-z0-9_][A-Za-z0-9_.+-]*)+$", "an absolute path with no spaces")
]
Date = Annotated[str, matching(r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$", "a time in UTC")]
Tag = Annotated[str, matching(r"^[\w.+-]+$", "the name of a linter's tag")]
_InArchive = Annotated[
    RelativePath, matching(r"^[\w.][\w.+~/-]*$", "one name, as in a line of apt's sources")
]


def _without_login(url: str) -> str:
    if "@" in url:
        raise invalid(
            "locks and releases would publish this login. Put it into ~/.netrc. "
            'An "@" that is part of the path is written %40.'
        )
    return url


def _archive_top(url: str) -> str:
    if "?" in url or "#" in url:
        raise invalid('an apt archive\'s address has no "?" or "#". A login goes into ~/.netrc.')
    return url.rstrip("/")


_PublicAddress = Annotated[Address, AfterValidator(_without_login)]


class Suite(Model):
    accept_expired: bool = False
    """Lock against an index that is past its Valid-Until. The signature is still checked."""
    only_sources: tuple[Name, ...] = ()
    """Take only what these source packages build from the suite, and prefer it to all others."""
    keyring: RelativePath | None = None
    """A file of the project with the keys that sign the suite, if they are not Debian's.

    It may be armoured or binary.
    """
    url: Annotated[_PublicAddress, AfterValidator(_archive_top)] | None = None
    """The address of an apt archive other than Debian's. It needs `keyring`.

    --mirror does not apply to it.
    """
    suite: _InArchive | None = None
    """That archive's name for the suite, if it is not the stack's. A flat archive's ends in "/"."""
    components: tuple[_InArchive, ...] = Field(default=("main",), min_length=1)
    priority: Annotated[int, Field(strict=True, ge=1, le=989)] = 600
    """apt's priority for that archive. Debian's is 500, and the highest wins over any version."""

    @model_validator(mode="after")
    def _has_its_archive(self) -> Self:
        if self.url and not self.keyring:
            raise invalid('an archive needs "keyring": a file of the project with its key.', "url")
        for key in ("suite", "components", "priority"):
            if not self.url and getattr(self, key) != Suite.model_fields[key].default:
                raise invalid(f'"{key}" is for an archive that has its own "url".', key)
        return self

    @property
    def is_flat(self) -> bool:
        return (self.suite or "").endswith("/")

    def name_in_archive(self, name: str) -> str:
        """`name` is the stack's name for the suite."""
        return self.suite or name


class RootArchive(Model):
    """A tar or zip file that is unpacked into a root. A single folder at its top is dropped."""

    url: _PublicAddress | None = None
    file: RelativePath | None = None
    """A file of the project."""
    sha256: Sha256 | None = None
    """When it is left out, `rocsmith lock` pins what it gets."""
    into: AbsolutePath = "/opt/rocm"

    @model_validator(mode="after")
    def _has_one_place(self) -> Self:
        if bool(self.url) == bool(self.file):
            raise invalid('an archive has either "url" or "file".')
        return self

    def __str__(self) -> str:
        pinned = f" with the sha256 {self.sha256}" if self.sha256 else ""
        return f"{self.url or self.file}{pinned} in {self.into}"


class Hold(Model):
    """A .deb that is locked in place of the version that its suite has. `bisect` prints these."""

    suite: Name
    path: RelativePath
    size: Count
    sha256: Sha256
    date: Date
    """The date at which the archive had the file."""


class Request(Model):
    """Debian packages to resolve."""

    suites: tuple[Name, ...] = Field(min_length=1)
    essential: bool = False
    """Include the packages that Debian marks as essential."""
    packages: tuple[Name, ...] = ()
    """Packages to install with their dependencies."""
    without_depends: tuple[DebianPackage, ...] = ()
    """Packages to take without their dependencies. NAME/SUITE picks the suite."""
    archives: tuple[RootArchive, ...] = ()
    """Prefixes to unpack over the packages, such as a tarball of ROCm."""


class RecipeRequest(Request):
    """What a recipe takes from Debian."""

    sources: tuple[DebianPackage, ...] = ()


class Extends(Model):
    """The distribution's MIOpen, for a stack that adds to it and ships none of its own.

    Nothing is precompiled for such a stack.
    """

    root: Name
    """The root that the packages are tested over."""
    links: dict[AbsolutePath, AbsolutePath] = Field(default_factory=dict)
    """Symbolic links to add to that root, for the tests only."""
    environment: dict[Variable, Line] = Field(default_factory=dict)
    """Variables for the tests only."""


class Release(Model):
    """What a stack's packages are called, and what they hold."""

    name: Name | None = None
    """The part of the packages' names after "rocsmith-". The default is the stack's name."""
    version: Version
    revision: Count = 1
    summary: Line
    maintainer: Line
    homepage: Address | None = None
    prefix: AbsolutePath
    recipes: tuple[Name, ...] = ()
    apps: tuple[Name, ...] = ()
    """Recipes whose packages have the recipe's own name, version and summary."""
    versioned_by: Name | None = None
    """A recipe that gives its package its version and summary. `based_on` sets it."""
    packages: dict[Name, Annotated[tuple[Name, ...], Field(min_length=1)]] = Field(
        default_factory=dict
    )
    """More recipes, in packages of their own. Each key is added to the packages' names."""
    depends: tuple[Name, ...] = ()
    """Debian packages of the root "base" that are needed, though no binary links them."""
    suites: tuple[Name, ...] = Field(min_length=1)
    """Where the recipes' Debian packages come from."""
    default_targets: tuple[ProcessorName, ...] = Field(min_length=1)
    supported_targets: tuple[ProcessorName, ...] = Field(min_length=1)
    served_targets: tuple[ProcessorName, ...] = ()
    """Targets that run the code of a supported one: their `runs_code_of`.

    The stack needs a recipe with libhsa-runtime64 among its `defaults.libraries`, such as hip.
    """
    one_target_at_a_time: bool = False
    """A process sees only the cards of one target: that of the largest card which has code."""
    unsupported_because: Line
    """Why any other target is refused."""
    workloads: tuple[Name, ...] = ("default",)
    executed: tuple[Name, ...] = ()
    """Workloads that a release also computes on the CPU, if it has a library for them."""
    extends: Extends | None = None
    image: Name | None = None
    """The file in containers/ that a release builds unless it is told otherwise."""
    images: tuple[Name, ...] = ()
    """Other images that `--image` may name. Their packages are locked too."""
    overrides: dict[Literal["lintian", "rpmlint"], dict[Tag, Line]] = Field(default_factory=dict)
    """For each linter, the tags to override, each with its reason."""

    @model_validator(mode="after")
    def _lists_recipes(self) -> Self:
        if not {"recipes", "apps"} & self.model_fields_set:
            raise invalid('the key "recipes" is missing.')
        return self


class Stack(Versioned):
    """recipes/stacks/NAME.yaml."""

    name: Name
    based_on: Name | None = None
    """A stack to inherit suites, roots and the release from. This one's keys override its.

    The first lock starts from the base's indexes. Unless the stack sets `release.version`, its own
    packages have the version and summary of its first recipe.
    """
    suites: dict[Name, Suite] = Field(default_factory=dict)
    roots: dict[Name, Request] = Field(default_factory=dict)
    release: Release | None = None
    hold: tuple[Hold, ...] = ()

    @model_validator(mode="after")
    def _references_hold(self) -> Self:
        for name, root in self.roots.items():
            self._check_suites(root.suites, "roots", name, "suites")
            named = tuple(package.partition("/")[2] for package in root.without_depends)
            self._check_suites(named, "roots", name, "without_depends")
        self._check_suites(tuple(hold.suite for hold in self.hold), "hold")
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
    """containers/NAME.yaml: a base root, then parts of the stack, with each target's last."""

    repository: Annotated[
        str, matching(r"^[a-z0-9]+([._/:-][a-z0-9]+)*$", "an image name with no tag")
    ]
    """The image's name. Its tag is made of the stack and the targets."""
    user: Annotated[str, matching(r"^[0-9]+(:[0-9]+)?$", "a numeric UID or UID:GID")] = "0"
    environment: dict[Variable, Line] = Field(default_factory=dict)
    command: tuple[Line, ...] = ("/bin/bash",)
    labels: dict[Line, Line] = Field(default_factory=dict)
    parts: tuple[Literal["common", "development", "target"], ...] = ("common", "target")
    """The parts of the stack that the image has."""
    packages: tuple[Name, ...] = ()
    """Debian packages to add to those of the stack's base root."""
    suites: tuple[Name, ...] = ()
    """Where the base and `packages` come from, if not from the base root's own suites."""
    apt_mirror: Address | None = None
    """What apt in the image downloads from. The default is Debian's archive as it was locked."""
    python: RelativePath | None = None
    """A requirements file with every version and hash. It needs python3 among `packages`.

    Only wheels are taken. Their scripts and data files go below /usr/local.
    """
    rocsmith: bool = False
    """Install this rocsmith in the image. `python` must list its dependencies."""
    files: dict[AbsolutePath, RelativePath] = Field(default_factory=dict)
    """Maps paths in the image to files or folders of the project.

    Scripts and ELF files become executable.
    """
    links: dict[AbsolutePath, Line] = Field(default_factory=dict)
    """Symbolic links, which replace what is there."""
    trim: bool = False
    """Slim the image for the release's targets."""
    tests: dict[Name, str] = Field(default_factory=dict)
    """Scripts that must succeed in the image, with $GFX set and kernels/ as $KERNELS."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.parts and "common" not in self.parts:
            raise invalid('the other parts need "common".', "parts")
        if self.rocsmith and not self.python:
            raise invalid('rocsmith needs its requirements. Name them in "python".', "rocsmith")
        if self.python and "python3" not in self.packages:
            raise invalid('add python3 to "packages".', "python")
        return self
