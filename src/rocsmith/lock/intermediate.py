"""Locks for bisecting: a good lock with some source packages taken from a bad one."""

import functools
from collections.abc import Collection, Sequence

from debian.deb822 import Packages

from rocsmith.lock import control
from rocsmith.lock.model import Lock, Package, Resolved
from rocsmith.lock.store import Store

Moved = frozenset[str]
"""The names of the source packages that are taken from the bad lock."""


class IntermediateLocks:
    """Mixes two locks. Only the named `roots` and `recipes` count, as they make up the subject."""

    def __init__(
        self, store: Store, good: Lock, bad: Lock, roots: Sequence[str], recipes: Sequence[str]
    ) -> None:
        self.good, self.bad, self._store = good, bad, store
        self._roots = {name: (good.root(name), bad.root(name)) for name in roots}
        self._recipes = {name: (good.sources(name), bad.sources(name)) for name in recipes}
        sides = [*self._roots.values(), *self._recipes.values()]
        differing = ({p.sha256 for p in old} ^ {p.sha256 for p in new} for old, new in sides)
        hashes = set().union(*differing)
        self.changed = frozenset(
            p.source for pair in sides for s in pair for p in s if p.sha256 in hashes
        )
        self.skipped: set[Moved] = set()
        """The mixes that were asked for and cannot be installed."""
        self._control = functools.cache(self._read_control)

    def fetch(self) -> None:
        for side, lock in enumerate((self.good, self.bad)):
            pairs = (*self._roots.values(), *self._recipes.values())
            self._store.fetch((package for pair in pairs for package in pair[side]), lock.suites)

    def packages(self, source: str) -> tuple[list[Package], list[Package]]:
        """Return a source's packages in the good lock, and its packages in the bad lock."""
        pairs = (*self._roots.values(), *self._recipes.values())
        old, new = (
            list({p.sha256: p for pair in pairs for p in pair[side] if p.source == source}.values())
            for side in (0, 1)
        )
        return old, new

    def lock(self, moved: Moved) -> Lock:
        """Return the good lock, with the packages of the `moved` sources from the bad one."""
        packages: dict[str, Package] = {}

        def entry(old: Resolved, sides: tuple[Sequence[Package], Sequence[Package]]) -> Resolved:
            mixed = {package.sha256: package for package in _mixed(sides, moved)}
            packages.update(mixed)
            return old.model_copy(
                update={"packages": tuple(sorted(mixed, key=lambda k: mixed[k].label))}
            )

        roots = {name: entry(self.good.roots[name], sides) for name, sides in self._roots.items()}
        known = self.bad.recipes | self.good.recipes
        recipes = {n: entry(known[n], sides) for n, sides in self._recipes.items() if n in known}
        suites = self.bad.suites | self.good.suites
        return self.good.model_copy(
            update={"suites": suites, "roots": roots, "recipes": recipes, "packages": packages}
        )

    def installable(self, asked: Collection[str]) -> Moved:
        """Return some source packages, with the others that their dependencies force to move."""
        moved = frozenset(asked)
        while more := self._must_follow(moved):
            self.skipped.add(frozenset(asked))
            moved |= more
        return moved

    def _must_follow(self, moved: Moved) -> Moved:
        # The recipes' packages ship in one tree.
        old, new = ([p for pair in self._recipes.values() for p in pair[side]] for side in (0, 1))
        for sides in (*self._roots.values(), (old, new)):
            sources = {package.name: package.source for side in sides for package in side}
            for name, relation, others in self._broken(tuple(_mixed(sides, moved))):
                own = tuple(sides[sources[name] in moved])
                # A lock can leave a relation open on purpose, with "without_depends".
                if (name, relation) not in {problem[:2] for problem in self._broken(own)}:
                    involved = {sources.get(involved_name) for involved_name in (name, *others)}
                    # A virtual package's name does not say who provides it, so then move all.
                    return (self.changed - moved) & involved or self.changed - moved
        return frozenset()

    @functools.cache  # noqa: B019 - a command has one of these
    def _broken(self, packages: tuple[Package, ...]) -> list[tuple[str, str, set[str]]]:
        return list(control.broken([self._control(p) for p in packages if not p.is_tarball]))

    def _read_control(self, package: Package) -> Packages:
        return control.control(self._store.path(package))


def _mixed(sides: tuple[Sequence[Package], Sequence[Package]], moved: Moved) -> list[Package]:
    old, new = sides
    return [*(p for p in old if p.source not in moved), *(p for p in new if p.source in moved)]
