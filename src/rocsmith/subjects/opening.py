"""Opening a subject by its name: unpacking it, and laying it over its base."""

import functools
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from rocsmith.errors import UsageError
from rocsmith.findings import finding
from rocsmith.formats.tree import Tree
from rocsmith.lock.stack import LockedStack
from rocsmith.results.result import CasesFailedError, TestResults
from rocsmith.results.sections import FinishedBuild
from rocsmith.spec.project import DEFAULT_STACK, Project
from rocsmith.spec.targets import Target, TargetChoice
from rocsmith.subjects import images, layered, packages
from rocsmith.subjects.installed import BaseRoot, base_tree
from rocsmith.subjects.names import SubjectName
from rocsmith.subjects.sandboxes import Sandboxes
from rocsmith.subjects.subject import Subject
from rocsmith.subjects.suites import UnsatisfiableError, install_on_suite


@dataclass(frozen=True)
class InstalledStack:
    subject: Subject
    stack: LockedStack
    targets: tuple[Target, ...]
    built: Sequence[FinishedBuild]


class Stacks(Protocol):
    """Builds a stack into a subject. `release` implements this, as it owns the task graph."""

    def installed(
        self, stack: LockedStack, targets: TargetChoice
    ) -> AbstractContextManager[InstalledStack]:
        """Make the stack's packages, and install them in a clean root."""

    def staged(
        self, stack: LockedStack, targets: Sequence[Target]
    ) -> AbstractContextManager[Subject]:
        """Lay the stack's built files over a clean root, without making packages."""


@dataclass
class Opening:
    """Opens one subject. Its folders last as long as `cleanup`."""

    sandboxes: Sandboxes
    project: Project
    stacks: Stacks
    targets: TargetChoice
    cleanup: ExitStack
    stack: InstalledStack | None = None
    """Set once stack:NAME has been opened, as the subject or as its base."""
    packages: tuple[str, ...] = ()
    """The packages that apt has installed, once a subject has been opened over debian:SUITE."""

    def scratch(self) -> Path:
        return self.cleanup.enter_context(self.sandboxes.roots.cache.scratch())

    def subject(
        self, name: SubjectName, base: SubjectName | None = None, stand_in: Path | None = None
    ) -> Subject:
        """Open a subject. A `stand_in` is read in place of its folder, wheel or image."""
        if name.kind == "packages":
            return self._packages(name, base, stand_in)
        if name.kind == "folder" and (kind := layered.kind_of(name.paths[0])) != "root":
            under = self._base(base or SubjectName("folder", ("/",)))
            place = name.paths[0].resolve()
            if kind == "prefix":
                return layered.prefix_over(name.word, under, place, self.scratch(), copy=stand_in)
            return layered.over(name.word, under, [stand_in or place], self.scratch())
        if base:
            raise UsageError(f"{name} is a whole root, so it takes no --base.")
        whole = self._whole(name, stand_in)
        is_known = whole.own_folders or whole.layers or whole.tree.top == Path("/")
        return whole if is_known else replace(whole, other_folders=layered.rocm_folders(whole))

    def _packages(
        self, name: SubjectName, base: SubjectName | None, stand_in: Path | None
    ) -> Subject:
        packages.refuse_two_versions(name.paths)
        unpack = functools.partial(packages.unpack, self.sandboxes.roots.cache, self.sandboxes)
        layers = self.sandboxes.pool.map(unpack, [stand_in] if stand_in else name.paths)
        if base and base.kind == "debian":
            return self._installed_on_suite(name.paths, layers, base.name)
        under = self._base(base) if base else self._clean_root()
        return layered.over(name.word, under, layers, self.scratch())

    def _base(self, name: SubjectName) -> Subject:
        """Open a base. A stack is built for those of the chosen targets that it supports."""
        if name.kind == "stack" and self.targets.named:
            supported = self.project.stack(name.name).targets
            self.targets = TargetChoice(tuple(t for t in self.targets.named if t.name in supported))
        return self.subject(name)

    def _installed_on_suite(
        self, debs: Sequence[Path], layers: Sequence[Path], suite: str
    ) -> Subject:
        if others := [file for file in debs if file.suffix != ".deb"]:
            raise UsageError(
                f"--base debian:SUITE takes only .deb files, and not {others[0].name}."
            )
        lock, root = LockedStack.of(self.project, DEFAULT_STACK).lock, self.scratch()
        cache = self.sandboxes.roots.cache
        try:
            self.packages = install_on_suite(
                root, cache, self.sandboxes, tools=lock, suite=suite, debs=debs
            )
        except UnsatisfiableError as error:
            raise CasesFailedError(
                TestResults(findings=(finding("dependency-unsatisfiable", error.message),))
            ) from None
        tree, placed = Tree(root), [(layer, "/") for layer in layers]
        return layered.laid(debs[0].name, base=Subject("", tree), tree=tree, layers=placed)

    def _clean_root(self) -> Subject:
        base = BaseRoot.of(LockedStack.of(self.project, DEFAULT_STACK).lock)
        return Subject("a clean root", base_tree(self.sandboxes.roots.cache, self.sandboxes, base))

    def _whole(self, name: SubjectName, stand_in: Path | None) -> Subject:
        roots = self.sandboxes.roots
        if name.kind == "folder":
            return layered.root(name.word, stand_in or name.paths[0].resolve())
        if stand_in:
            return images.from_folder(name.word, stand_in)
        if name.kind == "archive":
            return images.from_archive(roots.cache, name.paths[0])
        if name.kind == "docker":
            return images.from_docker(roots.cache, name.name)
        if name.kind == "debian":
            raise UsageError("debian:SUITE is only a --base for .deb files.")
        stack = LockedStack.of(self.project, name.name)
        if name.kind == "upstream":
            return Subject(name.word, roots.root(stack.lock, "upstream"))
        self.stack = self.cleanup.enter_context(self.stacks.installed(stack, self.targets))
        return self.stack.subject
