"""The lock file: every input of a stack by sha256."""

import hashlib
import posixpath
import re
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import quote, unquote, urlsplit

import yaml
from pydantic import Field, PrivateAttr, model_validator

from rocsmith.errors import UsageError
from rocsmith.lock.pinned_sources import Upstream
from rocsmith.spec.document import Model, Name, Sha256, Versioned, invalid, load, matching
from rocsmith.spec.fields import RelativePath
from rocsmith.spec.stack import Date, Hold, RecipeRequest, Request, RootArchive, Suite


class File(Model):
    """A file of an apt archive."""

    suite: Name
    path: RelativePath
    size: int = Field(ge=0)
    sha256: Sha256
    date: Date | None = None
    """A date at which the archive had the file, if that is not the date of its suite."""
    archive: str | None = None
    """The address of its archive, if that is not Debian's."""

    @property
    def address(self) -> str | None:
        """The only place to download it from. A file of Debian's comes from any mirror."""
        return self.archive and f"{self.archive}/{quote(self.path)}"


class Package(File):
    name: Name
    version: str
    source: Name
    source_version: str

    @property
    def is_tarball(self) -> bool:
        """Whether this is the upstream tarball of a source package, and not a .deb."""
        return not self.path.endswith(".deb")

    @property
    def label(self) -> str:
        return f"src:{self.name}" if self.is_tarball else self.name

    def key_material(self) -> object:
        """Key on the name and the hash alone, as where it was downloaded changes no result."""
        return self.label, self.sha256


class PinnedArchive(Model):
    """The content of one of a root's archives."""

    size: int = Field(ge=0)
    sha256: Sha256


class Prefix(Package):
    """A root's archive, which is downloaded, unpacked and listed along with the root's packages."""

    url: str | None
    into: str

    @classmethod
    def of(cls, asked: RootArchive, pinned: PinnedArchive, project: Path | None) -> "Prefix":
        path = asked.file or posixpath.basename(unquote(urlsplit(str(asked.url)).path))
        stem = re.sub(r"\.(tar(\.\w+)?|tgz|zip)$", "", posixpath.basename(path)) or "archive"
        version = found[0] if (found := re.search(r"\d+(\.\d+\w*)+", stem)) else "0"
        in_project = (project / asked.file).as_uri() if project and asked.file else None
        return cls.model_construct(
            suite="",
            path=path,
            name=stem,
            version=version,
            source="",
            source_version="",
            size=pinned.size,
            sha256=pinned.sha256,
            url=asked.url or in_project,
            into=asked.into,
        )

    @property
    def address(self) -> str | None:
        return self.url

    def key_material(self) -> object:
        return self.path, self.sha256, self.into


class Wheels(Model):
    """The wheels that a requirements file resolves to for one version of Python."""

    requirements: Sha256
    python: Annotated[str, matching(r"^3\.\d+$", "a version such as 3.13")]
    files: dict[Annotated[str, matching(r"^\w[\w.+!]*-[\w.+!-]+\.whl$", "a wheel's name")], Sha256]


class Index(Model):
    """A suite as it was when it was locked."""

    date: Date
    settings: Suite
    release: File
    signature: File | None = None
    """Release.gpg, if the archive has no InRelease."""
    packages: File
    more_packages: tuple[File, ...] = ()
    """The lists of further components."""
    sources: File | None = None
    """Set only if a recipe takes a source package from the suite."""
    more_sources: tuple[File, ...] = ()

    @property
    def files(self) -> list[File]:
        lists = (self.packages, *self.more_packages, self.sources, *self.more_sources)
        return [file for file in (self.release, self.signature, *lists) if file]

    @property
    def moment(self) -> datetime:
        return datetime.fromisoformat(self.date)


class Resolved(Model):
    request: Request
    packages: tuple[str, ...]
    """Keys of the lock's `packages`."""
    archives: tuple[PinnedArchive, ...] = ()
    """One for each of the request's archives."""


class ResolvedRecipe(Resolved):
    request: RecipeRequest


class Lock(Versioned):
    stack: Name
    suites: dict[Name, Index]
    files: dict[str, Sha256] = Field(default_factory=dict)
    """Files of the project."""
    hold: tuple[Hold, ...] = ()
    roots: dict[Name, Resolved]
    recipes: dict[Name, ResolvedRecipe] = Field(default_factory=dict)
    upstreams: dict[str, Upstream] = Field(default_factory=dict)
    """By RECIPE/NAME."""
    wheels: dict[Name, Wheels] = Field(default_factory=dict)
    """By image."""
    packages: dict[str, Package]
    _project: Path | None = PrivateAttr(default=None)
    """The folder that has the roots' archives which are files of the project."""

    @model_validator(mode="after")
    def _references_hold(self) -> Self:
        for group, entries in (("roots", self.roots), ("recipes", self.recipes)):
            for name, resolved in entries.items():
                for index, key in enumerate(resolved.packages):
                    if key not in self.packages:
                        message = f'{key} is not under "packages". Run `rocsmith lock`.'
                        raise invalid(message, group, name, "packages", index)
                if len(resolved.archives) != len(resolved.request.archives):
                    raise invalid("an archive is not pinned. Run `rocsmith lock`.", group, name)
        for key, package in self.packages.items():
            if package.suite not in self.suites:
                raise invalid(f'{package.suite} is not under "suites".', "packages", key)
        return self

    def root(self, name: str) -> tuple[Package, ...]:
        if name not in self.roots:
            raise UsageError(f'The stack {self.stack} has no root "{name}".')
        return tuple(self.packages[key] for key in self.roots[name].packages)

    def sources(self, recipe: str) -> tuple[Package, ...]:
        """Return the Debian packages and source tarballs that a recipe takes."""
        resolved = self.recipes.get(recipe)
        return tuple(self.packages[key] for key in resolved.packages) if resolved else ()

    def dated(self, packages: Iterable[Package]) -> tuple[Package, ...]:
        """Give packages the date of their suite, so that they download without the lock."""
        return tuple(
            package.model_copy(update={"date": package.date or self.suites[package.suite].date})
            for package in packages
        )

    def packages_of(self, root: str) -> tuple[Package, ...]:
        """Like `root`, with each package dated, and then the root's archives."""
        return (*self.dated(self.root(root)), *self.prefixes(root))

    def prefixes(self, *roots: str) -> list[Prefix]:
        """Return the archives of some roots."""
        return [
            Prefix.of(asked, pinned, self._project)
            for root in map(self.roots.__getitem__, roots)
            for asked, pinned in zip(root.request.archives, root.archives, strict=True)
        ]

    def downloads(self) -> list[File]:
        """Return the suites' indexes, the packages and the roots' archives."""
        indexes = (file for index in self.suites.values() for file in index.files)
        return [*indexes, *self.packages.values(), *self.prefixes(*self.roots)]

    def hashes(self) -> set[str]:
        """Return the sha256 of every file that the store needs for this lock."""
        wheels = (
            hashed for wheel_set in self.wheels.values() for hashed in wheel_set.files.values()
        )
        return {*(file.sha256 for file in self.downloads()), *wheels} | {
            upstream.sha256 for upstream in self.upstreams.values()
        }

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.text().encode()).hexdigest()

    def with_roots_of(self, other: "Lock") -> "Lock":
        """Add the roots that only another lock has, as a project's toolbox may be an older one."""
        added = {name: root for name, root in other.roots.items() if name not in self.roots}
        packages = {key: other.packages[key] for root in added.values() for key in root.packages}
        return self.model_copy(
            update={
                "suites": other.suites | self.suites,
                "roots": self.roots | added,
                "packages": packages | self.packages,
            }
        )

    @property
    def epoch(self) -> int:
        """The time that artifacts carry in place of the clock's.

        Other archives than Debian's count only if it has no suite, as their dates may be wrong.
        """
        debian = [index for index in self.suites.values() if not index.settings.url]
        return int(max(index.moment for index in debian or self.suites.values()).timestamp())

    def text(self) -> str:
        data: dict[str, Any] = {"format": self.format}
        data |= self.model_dump(mode="json", exclude_defaults=True)
        data["packages"] = {key: _OneLine(value) for key, value in data["packages"].items()}
        body = yaml.dump(data, Dumper=_Dumper, sort_keys=False, width=10_000)
        return f"# Written by `rocsmith lock --stack {self.stack}`. Do not edit.\n{body}"


class _OneLine(dict[str, Any]):
    """A mapping on one line, so that a changed package is one line of a diff."""


class _Dumper(yaml.SafeDumper):
    def one_line(self, data: _OneLine) -> yaml.Node:
        return self.represent_mapping("tag:yaml.org,2002:map", data, flow_style=True)

    def text(self, data: str) -> yaml.Node:
        # A version such as 09 is text to PyYAML, but a number to the YAML 1.2 that is read back.
        numeric = not data.strip("0123456789._+-eE") or data.startswith("0x")
        return self.represent_scalar("tag:yaml.org,2002:str", data, "'" if numeric else None)


_Dumper.add_representer(_OneLine, _Dumper.one_line)
_Dumper.add_representer(str, _Dumper.text)


def lock_name(stack: str) -> str:
    return f"lockfiles/{stack}.lock"


def read(path: Path) -> Lock:
    lock = load(path, Lock).value
    if any(asked.file for root in lock.roots.values() for asked in root.request.archives):
        lock._project = path.absolute().parent.parent
    return lock
