"""A recipe: how one component is obtained and built, and which of its files ship."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from rocsmith.errors import suggest
from rocsmith.findings import catalogue
from rocsmith.spec.build import Build, ByFormat
from rocsmith.spec.document import Count, Line, Model, Name, Versioned, invalid, matching
from rocsmith.spec.fields import (
    Address,
    RelativePath,
    Variable,
    Version,
    or_just,
    placeholders,
)
from rocsmith.spec.source import Source
from rocsmith.spec.targets import ProcessorName

Part = Literal["common", "development", "target", "build", "test"]
DEFAULTS = "share/rocsmith/defaults"
"""Where each recipe's built-in settings are listed, for people and for `audit`."""
INSTALLED_TARGETS = "share/rocsmith/targets"
"""Has a file for each target whose package is installed, in a stack that ships the HSA runtime."""


def _finding_code(code: str) -> str:
    if code not in catalogue():
        raise invalid(f'unknown finding "{code}". {suggest(code, catalogue())}')
    return code


Pattern = Annotated[RelativePath, placeholders("gfx")]
FindingCode = Annotated[str, AfterValidator(_finding_code)]
Environment = dict[Variable, Annotated[Line, placeholders("prefix", "build")]]


class Selection(Model):
    """Files to ship. They keep their place below usr/, under the stack's prefix.

    Binaries get an RPATH of $ORIGIN, unless the stack `extends` the distribution's MIOpen.
    """

    match: Pattern
    """A glob. A folder is taken whole. In the target part, {gfx} is the target's name."""
    exclude: tuple[Pattern, ...] = ()
    under: RelativePath | None = None
    """A folder of the prefix to put the files in. They then keep their whole path."""
    optional: bool = False
    """Whether the glob may match nothing."""
    links: bool = True
    """Whether symbolic links are taken too."""


Selections = tuple[Annotated[Selection, or_just("match", Selection)], ...]


class Defaults(Model):
    """Environment defaults that are built into libraries, so that users need to export nothing.

    {prefix} is where the tree is at run time. {build} is a digest of these settings, of the
    recipe's shared files, and of those of all that it requires.
    """

    libraries: tuple[RelativePath, ...] = Field(min_length=1)
    """The staged libraries that carry the settings, as paths below the prefix."""
    environment: Environment = Field(default_factory=dict)
    """What those libraries see for variables that the user has not set."""
    prepend: Environment = Field(default_factory=dict)
    """Words to put before the user's value of a variable, for the whole process."""


class Migration(Model):
    """Keras 2 models to rewrite in the Keras 3 layout."""

    match: RelativePath
    """A glob below the prefix."""
    reader: RelativePath
    """A program of a required recipe that loads models and checks their test vectors."""


class Wrapper(Model):
    """C functions that take the place of a library's, in any program that links or opens it."""

    library: RelativePath
    """A library of the common part, as a path below the prefix."""
    functions: tuple[Variable, ...] = Field(min_length=1)
    sources: tuple[RelativePath, ...] = Field(min_length=1)
    """C files in the recipe's sources. They reach an original by dlsym(RTLD_NEXT).

    They are compiled with the headers in the recipe's usr/include and those of `requires`.
    """


_PATH = matching(r"^/[!-~]+$", "an absolute path in ASCII")


class Repair(Model):
    """A change to what upstream ships."""

    cures: FindingCode
    why: Line
    shown_by: tuple[Name, ...] = ()
    """Workloads that fail without the repair. A release runs them, if the card can hold them."""
    environment: Environment = Field(default_factory=dict)
    """Variables to add to the recipe's `defaults.environment`.

    With `targets`, a variable follows the current HIP device when it is first read. An HSA_
    variable is read before HIP has a device, so it applies if the machine has such a card.
    """
    prepend: Environment = Field(default_factory=dict)
    """Words to add to the recipe's `defaults.prepend`, for every target."""
    omit: tuple[RelativePath, ...] = ()
    """Globs below the prefix for files that must not ship. The report names each file."""
    omit_tensile: tuple[RelativePath, ...] = ()
    """Parts to take out of the Tensile index of each of `targets`, with their files.

    Each is the index's folder below the prefix, then a glob for the parts' names.
    """
    add_tensile_waits: tuple[RelativePath, ...] = ()
    """Globs below the prefix for Tensile's code objects of `targets`, whose kernels lack the wait
    for their accumulators when alpha or k is 0."""
    loses: Line | None = None
    """What users lose because of `omit` or `omit_tensile`."""
    targets: tuple[ProcessorName, ...] = ()
    """Limits `environment`, `omit` and the repairs of Tensile to these targets."""
    files: Selections = ()
    """Files to add to the common package."""
    links: dict[RelativePath, Line] = Field(default_factory=dict)
    """Symbolic links for the common part: the path below the prefix, and what it points to."""
    migrate: Migration | None = None
    lower_glibc: tuple[Variable, ...] = ()
    """Symbols to bind to the version that the stack's older glibc has, in every binary.

    That glibc is the one in the root "tools". List only a symbol whose new version behaves as the
    old one does. That holds for sqrtf, but not for cfsetspeed.
    """
    paths: dict[Annotated[str, _PATH], Annotated[str, _PATH]] = Field(default_factory=dict)
    """Maps paths that are built into binaries to their replacements, which must not be longer."""
    wrap: Wrapper | None = None

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        edits = self.migrate or self.lower_glibc or self.paths or self.wrap
        shared = self.prepend or self.files or self.links or edits
        for old in (old for old, new in self.paths.items() if len(new) > len(old)):
            raise invalid("the new path is longer than the old one.", "paths", old)
        of_tensile = self.omit_tensile or self.add_tensile_waits
        if not (self.environment or self.omit or of_tensile or shared):
            keys = '"environment", "prepend", "files", "links", "omit", "omit_tensile", "migrate", '
            keys += '"add_tensile_waits", "lower_glibc", "paths" or "wrap"'
            raise invalid(f"this repair changes nothing. Give {keys}.")
        if self.targets and shared:
            raise invalid(
                '"targets" limits only "environment", "omit" and the repairs of Tensile.', "targets"
            )
        if of_tensile and not self.targets:
            key = "omit_tensile" if self.omit_tensile else "add_tensile_waits"
            raise invalid('each target has its own index. Name them in "targets".', key)
        if bool(self.omit or self.omit_tensile) != bool(self.loses):
            key = "omit_tensile" if self.omit_tensile else "omit"
            raise invalid(f'"{key}" and "loses" go together: say what users go without.', key)
        return self


class Limit(Model):
    """A known failure with no workaround. If the workload starts to pass, the release fails."""

    workload: Name
    """A workload, or one of the recipe's own tests."""
    finding: FindingCode
    why: Line
    targets: tuple[ProcessorName, ...] = ()
    """The targets that fail, if not all do."""
    executed: bool = False
    """The failure shows only on the CPU level, in one of the stack's `executed` workloads."""

    def holds_for(self, target: str) -> bool:
        return not self.targets or target in self.targets


class Exclusion(Model):
    """Targets for which the recipe builds and ships no target files."""

    targets: tuple[ProcessorName, ...] = Field(min_length=1)
    why: Line


_USES_THE_BUILD = re.compile(r"(?<![\w./-])(ctest|meson|pytest)(?![\w./-])|\$\{?BUILDDIR\b")


class Launch(Model):
    """A test on the virtual GPU, with the packages installed. It must launch a kernel."""

    run: str | None = None
    """Run by `sh -eu`. $TESTS has the recipe's `files.test`."""
    launches: bool = True
    """Whether the test must launch a kernel. False for a `run` that only queries the GPU."""
    compares: bool = False
    """Whether `run` checks its results. It is then executed with no budget, and must pass.

    It is executed again in a trimmed image.
    """
    in_build: bool | None = None
    """Whether `run` starts in the build folder, with the build's tools.

    By default it does if it calls ctest, meson or pytest, or names $BUILDDIR.
    """
    modules: Pattern | None = None
    """A glob below the prefix for code objects with the interface of rocsmith's own kernels.

    Each runs with the xnack setting that it was built for.
    """
    workload: Name | None = None
    """What each of `modules` is to compute."""
    ir: RelativePath | None = None
    """Has no effect: every module's machine code is executed. Stored recipes may have it."""

    @property
    def needs_the_build(self) -> bool:
        if self.in_build is None:
            return bool(_USES_THE_BUILD.search(self.run or ""))
        return self.in_build

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if bool(self.run) == bool(self.modules) or bool(self.modules) != bool(self.workload):
            raise invalid('a test has either "run", or "modules" and "workload".')
        if self.compares and not (self.run and self.launches):
            raise invalid('only a "run" that launches a kernel has results to compare.', "compares")
        return self


class DistributionPackage(Model):
    name: Name
    summary: Line
    description: Line
    depends: ByFormat = Field(default_factory=dict)
    """What it needs besides the libraries that it links, and the recipe's other package."""


class Distribution(Model):
    """Packages that follow a distribution's conventions. They are made when the prefix is /usr."""

    source: Name
    """The name of the source package."""
    homepage: Address
    changelog: RelativePath
    """A file in Debian's format. Its first entry gives the packages' revision."""
    copyright: RelativePath | None = None
    """A DEP-5 file, in place of the one that is made of the sources' licence texts."""
    watch: Line | None = None
    """A line for uscan. The default looks at the tags below `homepage`."""
    common: DistributionPackage
    development: DistributionPackage | None = None

    @property
    def project_files(self) -> dict[str, str]:
        return {"changelog": self.changelog} | (
            {"copyright": self.copyright} if self.copyright else {}
        )


class Recipe(Versioned):
    """recipes/NAME/recipe.yaml."""

    name: Name
    version: Version
    """A recipe of one Debian source package must have that package's version."""
    license: Line
    """An SPDX expression."""
    summary: Line | None = None
    """A one-line description, for the packages that are named after the recipe."""
    homepage: Address | None = None
    maintainer: Line | None = None
    """For the packages of one of `release.apps`, in place of the stack's."""
    revision: Count = 1
    """The revision of the packages of one of `release.apps`."""
    source: Source
    requires: tuple[Name, ...] = ()
    """Recipes that are built first and ship too. A build per target sees their target parts."""
    depends: tuple[Name, ...] = ()
    """Debian packages that it needs at run time. They are added to the root "base"."""
    build: Build | None = None
    files: dict[Part, Selections] = Field(default_factory=dict)
    """What goes into the common, the development and each target's package.

    `build` is only for the recipes that require this one, and `test` only for its own tests.
    The default is all that the build installs.
    """
    defaults: Defaults | None = None
    repairs: tuple[Repair, ...] = ()
    limits: tuple[Limit, ...] = ()
    exclusions: tuple[Exclusion, ...] = ()
    tests: dict[Name, Launch] = Field(default_factory=dict)
    """The default is the project's own CTest, Meson or pytest suite."""
    distribution: Distribution | None = None

    @property
    def stands_alone(self) -> bool:
        """Whether it can build without rocsmith: no binary packages, repairs or defaults."""
        return bool(self.build) and not (self.source.debian or self.repairs or self.defaults)

    @property
    def per_target(self) -> bool:
        return bool(self.build and self.build.per_target)

    @property
    def description(self) -> str:
        return self.summary or f"{self.name} for AMD GPUs"

    @property
    def runs_own_suite(self) -> bool:
        """Whether its tests are those that its build system knows. A build's helper has none."""
        has_system = bool(self.build and self.build.system)
        return has_system and "tests" not in self.model_fields_set and set(self.files) != {"build"}

    @property
    def keeps_build(self) -> bool:
        """Whether a test needs the build folder."""
        in_build = any(test.needs_the_build for test in self.tests.values())
        return self.runs_own_suite or (in_build and bool(self.build))

    def ships(self, stem: str) -> bool:
        """Whether a pattern of the common part names a library, such as libMIOpen."""
        return any(stem in selection.match for selection in self.files.get("common", ()))

    @property
    def has_hsa_runtime(self) -> bool:
        """Whether its defaults apply to ROCr, which decides which target a card is treated as."""
        libraries = self.defaults.libraries if self.defaults else ()
        return any("libhsa-runtime64" in library for library in libraries)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for index, repair in enumerate(self.repairs):
            if (repair.environment or repair.prepend) and not self.defaults:
                message = 'no library carries this setting. Name one in "defaults.libraries".'
                raise invalid(message, "repairs", index, "environment")
        if self.per_target and "files" in self.model_fields_set and "target" not in self.files:
            raise invalid('a build per target ships nothing without "files.target".', "build")
        if own := self.distribution:
            if not self.source.folders:
                raise invalid("a source package needs an archive or a commit.", "distribution")
            if "target" in self.files:
                raise invalid(
                    'one library has all targets. Use "build.all_targets".', "files", "target"
                )
            if not self.files or bool(own.development) != ("development" in self.files):
                message = 'give one package for each of "files.common" and "files.development".'
                raise invalid(message, "distribution")
        if self.exclusions and "target" not in self.files and not self.build:
            raise invalid('there is nothing to exclude without "files.target".', "exclusions")
        return self
