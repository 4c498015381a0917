"""Opening a subject by its name: unpacking it, and laying it over its base."""

import functools
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from rocsmith.errors import UsageError
from rocsmith.formats.tree import Tree
from rocsmith.lock.stack import LockedStack
from rocsmith.results.sections import FinishedBuild
from rocsmith.spec.project import DEFAULT_STACK, Project
from rocsmith.spec.targets import Target, TargetChoice
from rocsmith.subjects import images, layered, packages
from rocsmith.subjects.installed import BaseRoot, base_tree
from rocsmith.subjects.names import DEBIAN_EXAMPLE, SubjectName
from rocsmith.subjects.sandboxes import Sandboxes
from rocsmith.subjects.subject import Subject
from rocsmith.subjects.suites import suite_root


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
    default_base: Callable[[], Subject] | None = None
    """Opens the base of a subject that needs one, in place of this machine or a clean root."""
    can_mount_at: Callable[[str], bool] = lambda _: True
    """Whether a prefix can keep its host path, which may be built into its files."""
    stack: InstalledStack | None = None
    """Set once stack:NAME has been opened, as the subject or as its base."""
    packages: tuple[str, ...] = ()
    """The packages that apt has installed, once debian:SUITE has been opened."""

    def scratch(self) -> Path:
        return self.cleanup.enter_context(self.sandboxes.roots.cache.scratch())

    def subject(
        self, name: SubjectName, base: SubjectName | None = None, stand_in: Path | None = None
    ) -> Subject:
        """Open a subject. A `stand_in` is read in place of its folder, wheel or image."""
        found = self.unscanned(name, base, stand_in)
        is_known = found.own_folders or found.layers or found.tree.top == Path("/")
        return found if is_known else replace(found, other_folders=layered.rocm_folders(found))

    def unscanned(
        self, name: SubjectName, base: SubjectName | None = None, stand_in: Path | None = None
    ) -> Subject:
        """Like `subject`, but do not search a whole root for libraries in unusual places."""
        if name.kind == "packages":
            return self._packages(name, base, stand_in)
        if name.kind == "folder" and layered.kind_of(name.paths[0]) != "root":
            place = name.paths[0].resolve()
            at = str(place) if self.can_mount_at(str(place)) else layered.USUAL_PREFIX
            return self._laid(name, base, stand_in or place, at)
        if name.kind == "archive":
            stand_in = stand_in or images.unpacked(self.sandboxes.roots.cache, name.paths[0])
            files = images.plain_files(stand_in)
            if files and _is_part_of_a_root(files, has_base=bool(base or self.default_base)):
                return self._laid(name, base, files, layered.USUAL_PREFIX)
        if base:
            raise UsageError(f"{name} is a whole root, so it takes no --base.")
        return self._whole(name, stand_in)

    def _laid(self, name: SubjectName, base: SubjectName | None, files: Path, at: str) -> Subject:
        """Lay a staging folder over its base, or a prefix `at` a path in it."""
        if self.default_base and not base:
            under = self.default_base()
        else:
            under = self._base(base or SubjectName("folder", ("/",)))
        if layered.kind_of(files) == "prefix":
            return layered.prefix_over(name.word, under, files, self.scratch(), at=at)
        return layered.over(name.word, under, [files], self.scratch())

    def _packages(
        self, name: SubjectName, base: SubjectName | None, stand_in: Path | None
    ) -> Subject:
        packages.refuse_two_versions(name.paths)
        unpack = functools.partial(packages.unpack, self.sandboxes.roots.cache, self.sandboxes)
        layers = self.sandboxes.pool.map(unpack, [stand_in] if stand_in else name.paths)
        if base and base.kind == "debian" and any(path.suffix == ".deb" for path in name.paths):
            return self._installed_on_suite(name.paths, layers, base)
        under = self._base(base) if base else (self.default_base or self._clean_root)()
        return layered.over(name.word, under, layers, self.scratch())

    def _base(self, name: SubjectName) -> Subject:
        """Open a base. A stack is built for those of the chosen targets that it supports."""
        if name.kind == "stack" and self.targets.named:
            supported = self.project.stack(name.name).targets
            self.targets = TargetChoice(tuple(t for t in self.targets.named if t.name in supported))
        if name.kind == "debian" and not name.debian.packages:
            return layered.root(name.word, self._suite(name).top)
        return self.subject(name)

    def _installed_on_suite(
        self, debs: Sequence[Path], layers: Sequence[Path], base: SubjectName
    ) -> Subject:
        if others := [file for file in debs if file.suffix != ".deb"]:
            raise UsageError(
                f"apt installs .deb files over {base}, and cannot install {others[0].name} too.",
                fix="Check it on its own.",
            )
        tree, placed = self._suite(base, debs), [(layer, "/") for layer in layers]
        return layered.laid(debs[0].name, base=Subject("", tree), tree=tree, layers=placed)

    def _suite(self, name: SubjectName, debs: Sequence[Path] = ()) -> Tree:
        root = suite_root(self.sandboxes, self._clean, name.debian, debs)
        self.packages = root.packages
        return root.tree

    @property
    def _clean(self) -> BaseRoot:
        return BaseRoot.of(LockedStack.of(self.project, DEFAULT_STACK).lock)

    def _clean_root(self) -> Subject:
        cache = self.sandboxes.roots.cache
        return Subject("a clean root", base_tree(cache, self.sandboxes, self._clean))

    def _whole(self, name: SubjectName, stand_in: Path | None) -> Subject:
        roots = self.sandboxes.roots
        if name.kind == "folder":
            return layered.root(name.word, stand_in or name.paths[0].resolve())
        if name.kind == "debian":
            if not name.debian.packages:
                raise UsageError(
                    f"{name} names no package, so it can only be a --base.", fix=DEBIAN_EXAMPLE
                )
            return layered.root(name.word, stand_in or self._suite(name).top)
        if stand_in:
            files = images.plain_files(stand_in)
            if files and layered.kind_of(files) == "root":
                return layered.root(name.word, files)
            return images.from_folder(name.word, stand_in)
        if name.kind == "docker":
            return images.from_docker(roots.cache, name.name)
        stack = LockedStack.of(self.project, name.name)
        if name.kind == "upstream":
            return Subject(name.word, roots.root(stack.lock, "upstream"))
        self.stack = self.cleanup.enter_context(self.stacks.installed(stack, self.targets))
        return self.stack.subject


def _is_part_of_a_root(files: Path, *, has_base: bool) -> bool:
    """Whether a tar's files need a base. Those with /usr are a root unless they are given one."""
    kind = layered.kind_of(files)
    return kind != "root" and (has_base or not Tree(files).exists("/usr"))
