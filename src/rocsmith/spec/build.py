"""The `build` of a recipe: which build system runs, in which root and for which targets."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from rocsmith.spec.document import Line, Model, Name, invalid, matching
from rocsmith.spec.fields import (
    RelativePath,
    Variable,
    placeholders,
)

_IN_OPTIONS = placeholders("gfx", "lib", "prefix", "targets")
_MODES = ("per_target", "all_targets", "chosen_targets")
_Value = str | bool | int


def _as_text(value: object) -> object:
    return str(value).lower() if isinstance(value, int) else value


def _as_cmake_text(value: object) -> object:
    if isinstance(value, bool):
        return "ON" if value else "OFF"
    return str(value) if isinstance(value, int) else value


class CMake(Model):
    folder: RelativePath | None = None
    """Where CMakeLists.txt is. If just one source is unpacked, its folder is the default."""
    options: dict[
        Annotated[str, matching(r"^[A-Za-z_][\w.+-]*(:[A-Z]+)?$", "a CMake variable, with no -D")],
        Annotated[str, _IN_OPTIONS, BeforeValidator(_as_cmake_text, json_schema_input_type=_Value)],
    ] = Field(default_factory=dict)


_Options = dict[
    Annotated[str, matching(r"^[A-Za-z_][\w.:+-]*$", "an option's name, with no dash before it")],
    Annotated[str, _IN_OPTIONS, BeforeValidator(_as_text, json_schema_input_type=_Value)],
]


class Meson(Model):
    folder: RelativePath | None = None
    """Where meson.build is. If just one source is unpacked, its folder is the default."""
    options: _Options = Field(default_factory=dict)
    """Each is given to `meson setup` with -D."""


class Python(Model):
    """A project with a pyproject.toml or a setup.py, which its build back end makes a wheel of."""

    folder: RelativePath | None = None
    """Where the project is. If just one source is unpacked, its folder is the default."""
    options: _Options = Field(default_factory=dict)
    """The back end's config settings."""


Requirement = Annotated[str, matching(r"^[A-Za-z0-9][\w.+-]*$", "the name of a package")]


ByFormat = dict[Literal["deb", "rpm", "arch"], tuple[Requirement, ...]]


class Build(Model):
    cmake: CMake | None = None
    meson: Meson | None = None
    python: Python | None = None
    script: str = ""
    """Run by `sh -eu` in the sources, after the build system. It installs into $DESTDIR/usr."""
    environment: dict[Variable, Annotated[Line, _IN_OPTIONS]] = Field(default_factory=dict)
    """Variables for the build system and the script, such as CXX."""
    root: Name = "build"
    """The stack's root to build in. For one of `release.apps`, the default is "apps"."""
    packages: tuple[Name, ...] = ()
    """Debian packages to add to that root: tools, and the libraries to build against."""
    per_target: bool = False
    """Run once for each target, with $GFX set.

    Its bill of materials lists every pinned FetchContent dependency, whether it is used or not.
    """
    all_targets: bool = False
    """Run once, with $GFX_TARGETS set to every target that the stack supports."""
    chosen_targets: bool = False
    """Run once, with $GFX_TARGETS set to those of --gfx. The default for one of `release.apps`."""
    memory_gib: float = Field(2, gt=0)
    """The memory that one compile job needs, in GiB."""
    dated: bool = False
    """The output contains $SOURCE_DATE_EPOCH on purpose, so `verify --rebuild` keeps that date."""
    needs: ByFormat = Field(default_factory=dict)
    """The build dependencies of the source packages. For deb, the default is the root's."""

    @property
    def system(self) -> CMake | Meson | Python | None:
        return self.cmake or self.meson or self.python

    @property
    def has_target_list(self) -> bool:
        """Whether one build has the code of several targets."""
        return self.all_targets or self.chosen_targets

    @model_validator(mode="after")
    def _does_something(self) -> Self:
        systems = [key for key in ("cmake", "meson", "python") if getattr(self, key)]
        modes = [key for key in _MODES if getattr(self, key)]
        if not (systems or "script" in self.model_fields_set):
            raise invalid(
                'a build needs "cmake", "meson", "python" or "script". For all defaults, write '
                '"cmake: {}".'
            )
        for keys in (systems, modes):
            if len(keys) > 1:
                raise invalid(f'a build has either "{keys[0]}" or "{keys[1]}".', keys[1])
        if self.python and self.per_target:
            raise invalid('one wheel has all targets. Use "chosen_targets".', "per_target")
        places: dict[tuple[str, ...], Mapping[str, str]] = {("environment",): self.environment}
        places |= {(key, "options"): getattr(self, key).options for key in systems}
        for place, values in places.items():
            if not self.per_target and "{gfx}" in "".join(values.values()):
                raise invalid('{gfx} has no value without "per_target: true".', *place)
        return self
