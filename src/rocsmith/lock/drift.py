"""What a stack's YAML needs pinned, and how a lock differs from that or from another lock."""

import re
from collections.abc import Iterator
from typing import Any

from rocsmith.errors import Complaints, UsageError
from rocsmith.hashing import sha256
from rocsmith.lock.model import Lock, Package, lock_name, read
from rocsmith.lock.upstreams import upstream_drift
from rocsmith.spec.document import Model
from rocsmith.spec.project import Project
from rocsmith.spec.stack import RecipeRequest
from rocsmith.spec.stack_spec import StackSpec


def recipe_requests(spec: StackSpec) -> dict[str, RecipeRequest]:
    """Return what each recipe takes from Debian, by the recipe's name."""
    return {
        name: RecipeRequest(
            suites=spec.release.suites,
            without_depends=recipe.source.debian,
            sources=recipe.source.debian_sources,
        )
        for name, recipe in sorted(spec.recipes.items())
        if recipe.source.debian or recipe.source.debian_sources
    }


def project_files(project: Project, spec: StackSpec) -> dict[str, str]:
    """Return the sha256 of each project file that a stack reads."""
    names = {file for recipe in spec.recipes.values() for file in recipe.source.project_files}
    for own in filter(None, (recipe.distribution for recipe in spec.recipes.values())):
        names.update(own.project_files.values())
    for image in spec.images.values():
        named = filter(None, (*image.files.values(), image.python))
        names |= {file for entry in named for file in project.files_at(entry)}
    names |= {suite.keyring for suite in spec.stack.suites.values() if suite.keyring}
    in_roots = [archive for root in spec.stack.roots.values() for archive in root.archives]
    names |= {archive.file for archive in in_roots if archive.file}
    if absent := [name for name in sorted(names) if not project.path(name).is_file()]:
        raise UsageError(f"The stack {spec.stack.name} names {absent[0]}, which is not there.")
    hashes = {name: sha256(project.path(name)) for name in sorted(names)}
    in_recipes = [archive for recipe in spec.recipes.values() for archive in recipe.source.archives]
    claims = [("its recipe", archive.file, archive.sha256) for archive in in_recipes]
    claims += [("the stack", archive.file, archive.sha256) for archive in in_roots]
    for owner, file, claimed in claims:
        if file and claimed not in {None, hashes[file]}:
            raise UsageError(f"{file} has the sha256 {hashes[file]}, but {owner} says {claimed}.")
    return hashes


def current(project: Project, spec: StackSpec) -> Lock:
    """Return a stack's lock, and refuse one that is out of date with the recipes."""
    name = spec.stack.name
    fix = f"Run `rocsmith lock --stack {name}`."
    if not (path := project.path(lock_name(name))).is_file():
        raise UsageError(f"The stack {name} has no lock.", fix=fix)
    lock = read(path)
    if changes := list(spec_drift(project, spec, lock)):
        listed = "".join(f"\n  {line}" for line in changes)
        raise UsageError(f"{lock_name(name)} is out of date:{listed}", fix=fix)
    require_true_versions(spec, lock)
    return lock


def require_true_versions(spec: StackSpec, lock: Lock) -> None:
    """Refuse a recipe whose version differs from that of the Debian source that it packages."""
    complaints = Complaints()
    for name, recipe in spec.recipes.items():
        pinned = lock.sources(name)
        own = [package for package in pinned if name in {package.source, package.name}]
        is_alone = len({package.source for package in pinned}) == 1 and not recipe.source.upstreams
        # A short version such as "1.0" may be the recipe's own, and is not compared.
        if is_alone and recipe.version.count(".") > 1:
            own = list(pinned)
        versions = {re.sub(r"^\d+:|-[^-]*$", "", package.source_version) for package in own}
        if own and not any(re.match(rf"{re.escape(recipe.version)}(?!\d)", v) for v in versions):
            has = f"{own[0].source} {own[0].source_version} of {own[0].suite}"
            message = f'The recipe {name} has the version "{recipe.version}", but takes {has}.'
            fix = (
                'Correct its "version", or take the source from another suite. See "only_sources".'
            )
            complaints.add(UsageError(message, fix=fix))
    complaints.raise_any()


def debian_drift(spec: StackSpec, lock: Lock) -> Iterator[str]:
    """Describe how the suites, holds and packages in the YAML differ from the lock's."""
    yield from _changes("suite", {n: i.settings for n, i in lock.suites.items()}, spec.stack.suites)
    yield from _changes(
        "hold",
        {hold.path: hold for hold in lock.hold},
        {hold.path: hold for hold in spec.stack.hold},
    )
    yield from _changes("root", {n: r.request for n, r in lock.roots.items()}, spec.roots)
    locked = {name: resolved.request for name, resolved in lock.recipes.items()}
    yield from _changes("recipe", locked, recipe_requests(spec))


def spec_drift(project: Project, spec: StackSpec, lock: Lock) -> Iterator[str]:
    """Describe how the YAML differs from what a lock was made from. Nothing is downloaded."""
    yield from debian_drift(spec, lock)
    yield from upstream_drift(spec, lock)
    wanted = {n: lock.files.get(image.python) for n, image in spec.images.items() if image.python}
    yield from _changes("wheels of", {n: w.requirements for n, w in lock.wheels.items()}, wanted)
    yield from _changes("file", lock.files, project_files(project, spec))


def package_drift(old: Lock, new: Lock) -> Iterator[str]:
    """Describe how the indexes and packages of two locks differ."""
    for name in sorted(old.suites.keys() & new.suites.keys()):
        before, after = old.suites[name], new.suites[name]
        if before.release != after.release or before.date != after.date:
            yield f"suite {name}: the index of {before.date} -> that of {after.date}"
    for key in sorted(old.upstreams.keys() ^ new.upstreams.keys()):
        if (new.upstreams | old.upstreams)[key].vendored:
            yield f"dependency {key} was {'added' if key in new.upstreams else 'removed'}"
    for key in sorted(old.upstreams.keys() & new.upstreams.keys()):
        if old.upstreams[key] != new.upstreams[key]:
            yield f"source {key}: {_difference(old.upstreams[key], new.upstreams[key])}"
    for kind, olds, news in (("root", old.roots, new.roots), ("recipe", old.recipes, new.recipes)):
        for name in sorted(olds.keys() & news.keys()):
            had = {old.packages[key].label: old.packages[key] for key in olds[name].packages}
            has = {new.packages[key].label: new.packages[key] for key in news[name].packages}
            yield from _changes(f"{kind} {name}: package", had, has)
    for name in sorted(old.roots.keys() & new.roots.keys()):
        was, now = ({p.path: p.sha256 for p in lock.prefixes(name)} for lock in (old, new))
        yield from _changes(f"root {name}: archive", was, now)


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
