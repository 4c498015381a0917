"""The lock file: every input of a stack by sha256."""

import hashlib
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Self

import yaml
from pydantic import Field, model_validator

from rocsmith.cache import digest, sha256
from rocsmith.errors import UsageError
from rocsmith.spec.document import Model, Name, Sha256, Versioned, invalid, load, matching
from rocsmith.spec.project import Project, StackSpec
from rocsmith.spec.recipe import Archive, Git, RelativePath
from rocsmith.spec.stack import Date, Hold, RecipeRequest, Request, Suite


class File(Model):
    """A file of a Debian archive."""

    suite: Name
    path: RelativePath
    size: int = Field(ge=0)
    sha256: Sha256
    date: Date | None = None
    """When the archive had it, if it is held past the date of its suite."""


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


class Upstream(Model):
    """An archive at an address, or a git commit as a tar of its files."""

    url: str
    commit: str | None = None
    sha256: Sha256


class Wheels(Model):
    """What a requirements file comes to for one Python."""

    requirements: Sha256
    python: Annotated[str, matching(r"^3\.\d+$", "a version such as 3.13")]
    files: dict[Annotated[str, matching(r"^\w[\w.+!]*-[\w.+!-]+\.whl$", "a wheel's name")], Sha256]


class Index(Model):
    """A suite as it was when it was locked."""

    date: Date
    settings: Suite
    release: File
    packages: File
    sources: File | None = None
    """Only where a recipe takes a source package from the suite."""

    @property
    def moment(self) -> datetime:
        return datetime.fromisoformat(self.date)


class Resolved(Model):
    request: Request
    packages: tuple[str, ...]
    """Keys of the lock's `packages`."""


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

    @model_validator(mode="after")
    def _references_hold(self) -> Self:
        for group, entries in (("roots", self.roots), ("recipes", self.recipes)):
            for name, resolved in entries.items():
                for index, key in enumerate(resolved.packages):
                    if key not in self.packages:
                        message = f'{key} is not under "packages". Run `rocsmith lock`.'
                        raise invalid(message, group, name, "packages", index)
        for key, package in self.packages.items():
            if package.suite not in self.suites:
                raise invalid(f'{package.suite} is not under "suites".', "packages", key)
        return self

    def root(self, name: str) -> tuple[Package, ...]:
        if name not in self.roots:
            raise UsageError(f'The stack {self.stack} has no root "{name}".')
        return tuple(self.packages[key] for key in self.roots[name].packages)

    def sources(self, recipe: str) -> tuple[Package, ...]:
        resolved = self.recipes.get(recipe)
        return tuple(self.packages[key] for key in resolved.packages) if resolved else ()

    def downloads(self) -> list[File]:
        indexes = [(each.release, each.packages, each.sources) for each in self.suites.values()]
        return [*(file for files in indexes for file in files if file), *self.packages.values()]

    def hashes(self) -> set[str]:
        """Of every file that the store must have for this lock."""
        wheels = (hashed for each in self.wheels.values() for hashed in each.files.values())
        return {*(each.sha256 for each in self.downloads()), *wheels} | {
            each.sha256 for each in self.upstreams.values()
        }

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.text().encode()).hexdigest()

    def with_roots_of(self, other: "Lock") -> "Lock":
        """With the roots that only another lock has. A project's own toolbox may be older."""
        added = {name: root for name, root in other.roots.items() if name not in self.roots}
        packages = {key: other.packages[key] for root in added.values() for key in root.packages}
        return self.model_copy(
            update={
                "suites": other.suites | self.suites,
                "roots": self.roots | added,
                "packages": packages | self.packages,
            }
        )

    def root_digest(self, name: str) -> str:
        return packages_digest(self.root(name))

    @property
    def epoch(self) -> int:
        """The time that artifacts carry in place of the clock's."""
        return int(max(index.moment for index in self.suites.values()).timestamp())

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


def packages_digest(packages: Iterable[Package]) -> str:
    return digest(sorted(package.sha256 for package in packages))


def recipe_requests(spec: StackSpec) -> dict[str, RecipeRequest]:
    return {
        name: RecipeRequest(
            suites=spec.release.suites,
            without_depends=recipe.source.debian,
            sources=recipe.source.debian_sources,
        )
        for name, recipe in sorted(spec.recipes.items())
        if recipe.source.debian or recipe.source.debian_sources
    }


def upstream_requests(spec: StackSpec) -> dict[str, Archive | Git]:
    return {
        f"{name}/{each.name}": each
        for name, recipe in sorted(spec.recipes.items())
        for each in recipe.source.upstreams
        if each.url
    }


def pins(pinned: Upstream | None, asked: Archive | Git) -> bool:
    """Whether what is locked is what a recipe asks for."""
    if pinned is None or pinned.url != asked.url:
        return False
    if isinstance(asked, Git):
        return pinned.commit == asked.commit
    return pinned.commit is None and asked.sha256 in {None, pinned.sha256}


def project_files(project: Project, spec: StackSpec) -> dict[str, str]:
    """The sha256 of each file of the project that a stack reads."""
    names = {file for recipe in spec.recipes.values() for file in recipe.source.project_files}
    for image in spec.images.values():
        named = filter(None, (*image.files.values(), image.python))
        names |= {file for each in named for file in project.files_at(each)}
    names |= {suite.keyring for suite in spec.stack.suites.values() if suite.keyring}
    if absent := [name for name in sorted(names) if not project.path(name).is_file()]:
        raise UsageError(f"The stack {spec.stack.name} names {absent[0]}, which is not there.")
    hashes = {name: sha256(project.path(name)) for name in sorted(names)}
    for archive in (each for recipe in spec.recipes.values() for each in recipe.source.archives):
        if archive.file and archive.sha256 not in {None, hashes[archive.file]}:
            found = f"{archive.file} has the sha256 {hashes[archive.file]}"
            raise UsageError(f"{found}, but its recipe says {archive.sha256}.")
    return hashes


def lock_name(stack: str) -> str:
    return f"lockfiles/{stack}.lock"


def read(path: Path) -> Lock:
    return load(path, Lock).value


def current(project: Project, spec: StackSpec) -> Lock:
    """A stack's lock, which must have been made from the recipes as they are."""
    name = spec.stack.name
    fix = f"Run `rocsmith lock --stack {name}`."
    if not (path := project.path(lock_name(name))).is_file():
        raise UsageError(f"The stack {name} has no lock.", fix=fix)
    lock = read(path)
    if drift := list(spec_drift(project, spec, lock)):
        listed = "".join(f"\n  {line}" for line in drift)
        raise UsageError(f"{lock_name(name)} is out of date:{listed}", fix=fix)
    return lock


def debian_drift(spec: StackSpec, lock: Lock) -> Iterator[str]:
    yield from _changes("suite", {n: i.settings for n, i in lock.suites.items()}, spec.stack.suites)
    yield from _changes("hold", *({e.path: e for e in h} for h in (lock.hold, spec.stack.hold)))
    yield from _changes("root", {n: r.request for n, r in lock.roots.items()}, spec.roots)
    locked = {name: resolved.request for name, resolved in lock.recipes.items()}
    yield from _changes("recipe", locked, recipe_requests(spec))


def spec_drift(project: Project, spec: StackSpec, lock: Lock) -> Iterator[str]:
    """How the YAML has moved away from a lock. It needs no download."""
    yield from debian_drift(spec, lock)
    asked = upstream_requests(spec)
    for key in sorted(asked.keys() | lock.upstreams.keys()):
        if key not in asked or key not in lock.upstreams:
            yield f"source {key} was {'added' if key in asked else 'removed'}"
        elif not pins(lock.upstreams[key], asked[key]):
            yield f"source {key} has another address, hash or commit"
    wanted = {n: lock.files.get(image.python) for n, image in spec.images.items() if image.python}
    yield from _changes("wheels of", {n: w.requirements for n, w in lock.wheels.items()}, wanted)
    yield from _changes("file", lock.files, project_files(project, spec))


def package_drift(old: Lock, new: Lock) -> Iterator[str]:
    """How the indexes and packages of two locks differ."""
    for name in sorted(old.suites.keys() & new.suites.keys()):
        before, after = old.suites[name], new.suites[name]
        if before.release != after.release or before.date != after.date:
            yield f"suite {name}: the index of {before.date} -> that of {after.date}"
    for key in sorted(old.upstreams.keys() & new.upstreams.keys()):
        if old.upstreams[key] != new.upstreams[key]:
            yield f"source {key}: {_difference(old.upstreams[key], new.upstreams[key])}"
    for kind, olds, news in (("root", old.roots, new.roots), ("recipe", old.recipes, new.recipes)):
        for name in sorted(olds.keys() & news.keys()):
            had = {old.packages[key].label: old.packages[key] for key in olds[name].packages}
            has = {new.packages[key].label: new.packages[key] for key in news[name].packages}
            yield from _changes(f"{kind} {name}: package", had, has)


def _changes(kind: str, old: dict[str, Any], new: dict[str, Any]) -> Iterator[str]:
    for name in sorted(old.keys() | new.keys()):
        if name not in old or name not in new:
            yield f"{kind} {name} was {'added' if name in new else 'removed'}"
        elif old[name] != new[name]:
            yield f"{kind} {name}: {_difference(old[name], new[name])}"


def _difference(old: object, new: object) -> str:
    if not (isinstance(old, Model) and isinstance(new, Model)):
        return f"sha256 {old} -> {new}"
    if isinstance(old, Package) and isinstance(new, Package) and old.version != new.version:
        return f"{old.version} -> {new.version}"
    parts = []
    for (key, before), (_, after) in zip(old, new, strict=True):
        if isinstance(before, tuple) and set(before) != set(after):
            signed = [f"+{item}" for item in after if item not in before]
            signed += [f"-{item}" for item in before if item not in after]
            parts.append(f"{key} {' '.join(signed)}")
        elif before != after:
            parts.append(f"{key} {before} -> {after}")
    return ", ".join(parts)
