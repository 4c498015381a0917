"""A stack as a subject: its packages installed in a clean root, or its files laid over one."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from rocsmith.engine.cache import ResultCache
from rocsmith.formats.tree import Tree, lay
from rocsmith.lock.model import Package
from rocsmith.lock.stack import LockedStack
from rocsmith.packaging.bundle import Bundle
from rocsmith.packaging.stack_packages import staged_parts
from rocsmith.results.sections import FinishedBuild
from rocsmith.spec.fields import LIBRARIES
from rocsmith.spec.stack import Extends
from rocsmith.subjects import layered, packages
from rocsmith.subjects.installed import BaseRoot, install_over, installed_tree
from rocsmith.subjects.sandboxes import Sandboxes
from rocsmith.subjects.subject import Subject


@dataclass(frozen=True)
class Installation:
    """The packages of a stack for some targets, and the root that they are installed in."""

    name: str
    prefix: str
    base: BaseRoot
    common: Sequence[Path]
    debs: Sequence[Path]
    """The packages of the targets, and those that the stack adds to its base's."""
    extends: Extends | None
    extended: tuple[Package, ...]
    """The distribution's MIOpen, if the stack extends it."""

    @classmethod
    def of(
        cls,
        stack: LockedStack,
        bundles: Sequence[Sequence[Bundle]],
        debs: Sequence[Sequence[Path]],
        with_added: bool,
    ) -> Self:
        """`debs` has the files of `bundles`: the common ones, and then those of each target."""
        release, lock = stack.spec.release, stack.lock
        common, others = list[Path](), list[Path]()
        for index, (group, files) in enumerate(zip(bundles, debs, strict=True)):
            for bundle, deb in zip(group, files, strict=True):
                if with_added or not bundle.is_added:
                    is_base = index == 0 and not (bundle.is_added and bundle.requires)
                    (common if is_base else others).append(deb)
        return cls(
            name=f"stack:{stack.name}",
            prefix=release.prefix,
            base=BaseRoot.of(lock),
            common=common,
            debs=others,
            extends=release.extends,
            extended=lock.packages_of(release.extends.root) if release.extends else (),
        )


@contextmanager
def installed(cache: ResultCache, sandboxes: Sandboxes, what: Installation) -> Iterator[Subject]:
    """Yield a clean base root in which apt has installed the packages.

    The packages of a stack that extends the distribution's MIOpen must install there too, but the
    subject is then their files over that MIOpen.
    """
    with cache.scratch() as root, cache.scratch() as merged:
        with_common = installed_tree(cache, sandboxes, what.base, what.common)
        install_over(root, sandboxes, with_common, what.debs)
        if what.extends:
            layers = [packages.unpack(cache, sandboxes, deb) for deb in (*what.common, *what.debs)]
            under = sandboxes.roots.tree(what.extended)
            yield layered.extended(what.name, under, what.extends, layers, merged)
        else:
            subject = in_prefix(what.name, root, what.prefix)
            yield replace(subject, other_folders=layered.rocm_folders(subject))


def staged(folder: Path, base: Tree, prefix: str, built: Sequence[FinishedBuild]) -> Subject:
    """Lay the built files over a base root in an empty folder, without making packages."""
    lay(base.top, folder)
    lay_built(folder, prefix, built)
    return in_prefix("the staged tree", folder, prefix)


def lay_built(folder: Path, prefix: str, built: Sequence[FinishedBuild]) -> None:
    targets = dict.fromkeys(build.target for build in built if build.target)
    own = (part for name in targets for part in staged_parts(built, "target", name))
    for part in (*staged_parts(built, "common"), *own):
        lay(part.folder, folder, prefix)


def in_prefix(name: str, root: Path, prefix: str) -> Subject:
    return Subject(name, Tree(root), (f"{prefix}/{LIBRARIES}",))
