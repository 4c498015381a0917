"""From the words on a command line to a subject."""

import functools
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from rocsmith import progress
from rocsmith.audit.run import Audit
from rocsmith.device.virtual import require_card
from rocsmith.errors import UsageError
from rocsmith.execution.graph import run_here
from rocsmith.findings import finding
from rocsmith.formats.tree import Tree
from rocsmith.lock.stack import LockedStack
from rocsmith.release.graph import release_graph
from rocsmith.release.installing import installed
from rocsmith.release.request import ReleaseRequest
from rocsmith.results.result import CasesFailedError, TestResults
from rocsmith.results.sections import FinishedBuild
from rocsmith.roots import images, layered, packages
from rocsmith.roots.installed import BaseRoot, base_tree
from rocsmith.roots.subject import Subject
from rocsmith.roots.suites import UnsatisfiableError, install_on_suite
from rocsmith.services import Services
from rocsmith.spec.project import DEFAULT_STACK, Project
from rocsmith.spec.targets import Target, Targets, target_names

_KINDS = (
    "A subject is a folder, package files, an image archive, docker:NAME, stack:NAME or "
    "upstream:NAME."
)


@dataclass(frozen=True)
class SubjectRequest:
    """A subject and its targets, as the user gave them."""

    words: Sequence[str]
    base: str | None = None
    gfx: str | None = None
    environment: Mapping[str, str] = field(default_factory=dict)
    stand_in: Path | None = None
    """Opened in the subject's place: a copy of its folder or wheel, or an unpacked image."""

    @property
    def name(self) -> str:
        more = f" and {len(self.words) - 1} more" if len(self.words) > 1 else ""
        return self.words[0] + more + (f" over {self.base}" if self.base else "")


@dataclass(frozen=True)
class OpenSubject:
    subject: Subject
    targets: tuple[Target, ...]
    audit: Audit
    packages: tuple[str, ...] = ()
    stack: LockedStack | None = None
    """Set if the subject is stack:NAME."""
    built: Sequence[FinishedBuild] = ()

    @property
    def watched(self) -> Subject:
        """The subject, on which a case passes only if it uses more than the base."""
        return replace(self.subject, is_watched=bool(self.subject.layers))


@contextmanager
def opened(
    services: Services,
    project: Project,
    choice: SubjectRequest,
    *,
    to_run: bool,
    needs_miopen: bool = False,
) -> Iterator[OpenSubject]:
    """Raises CasesFailedError if the subject is a stack that cannot be precompiled."""
    every = choice.gfx is None or choice.gfx.strip().lower() == "all"
    asked = () if every else project.targets.parse(str(choice.gfx))
    asked = _cards_of(project.targets, asked) if to_run else asked
    with ExitStack() as cleanup:
        opener = _Opener(services, project, choice.gfx, cleanup)
        subject = opener.subject(choice.words, choice.base, choice.stand_in)
        environment = {**subject.environment, **choice.environment}
        subject = replace(subject, name=choice.name, environment=environment)
        if to_run:
            subject = layered.with_loader_cache(services.sandboxes, subject, opener.scratch())
        audit = Audit(subject, project.targets)
        if needs_miopen:
            _ = subject.miopen
        targets = (opener.stack_targets if not (choice.base and asked) else ()) or asked
        if not targets:
            known = [project.targets.named(name) for name in project.targets.processors]
            targets = tuple(t for t in known if t.card) if choice.gfx else audit.default_targets
        if to_run and not targets and not audit.damage():
            audit.require_content()
            raise UsageError(f"{subject.name} has device code for no target.", fix="Give --gfx.")
        yield OpenSubject(subject, targets, audit, opener.packages, opener.stack, opener.built)


def _cards_of(table: Targets, asked: Sequence[Target]) -> tuple[Target, ...]:
    """A distribution's list has generic targets, and some of which no card is modelled."""
    covered = (table.covered_by(each) or [each] for each in asked)
    every = {str(target): target for each in covered for target in each}.values()
    if not (cards := tuple(each for each in every if each.card)):
        return tuple(filter(require_card, asked))
    if others := [each.name for each in every if not each.card]:
        progress.note(f"Not run: {' '.join(others)}, of which the virtual GPU has no model.")
    return cards


class _Opener:
    def __init__(
        self, services: Services, project: Project, gfx: str | None, cleanup: ExitStack
    ) -> None:
        self.cache, self.sandboxes = services.cache, services.sandboxes
        self.services, self.project, self.gfx, self.cleanup = services, project, gfx, cleanup
        self.stack_targets: tuple[Target, ...] = ()
        self.packages: tuple[str, ...] = ()
        self.stack: LockedStack | None = None
        self.built: Sequence[FinishedBuild] = ()

    def scratch(self) -> Path:
        return self.cleanup.enter_context(self.cache.scratch())

    def subject(
        self, words: Sequence[str], base: str | None, stand_in: Path | None = None
    ) -> Subject:
        paths = [Path(word) for word in words]
        for word in (*words, *([base] if base else [])):
            if not (
                Path(word).exists()
                or word.startswith(("stack:", "upstream:", "docker:", "debian:"))
            ):
                raise UsageError(f'There is no file or folder "{word}".', fix=_KINDS)
        for path in (each for each in paths if each.exists() and not os.access(each, os.R_OK)):
            raise UsageError(f"Cannot read {path}: permission denied.")
        if all(path.is_file() and packages.is_package(path) for path in paths):
            packages.refuse_two_versions(paths)
            layers = self.services.pool.map(
                functools.partial(packages.unpack, self.cache, self.sandboxes),
                [stand_in] if stand_in else paths,
            )
            if base and base.startswith("debian:"):
                return self._installed(paths, layers, base.removeprefix("debian:"))
            under = self._base(base) if base else self._clean_root()
            return layered.over(words[0], under, layers, self.scratch())
        if len(words) > 1:
            fix = "Check one at a time. To lay packages over another subject, name it with --base."
            raise UsageError("Only package files can make one subject together.", fix=fix)
        if paths[0].is_dir() and (kind := layered.kind_of(paths[0])) != "root":
            under, place = self._base(base or "/"), paths[0].resolve()
            if kind == "prefix":
                return layered.prefix_over(words[0], under, place, self.scratch(), stand_in)
            return layered.over(words[0], under, [stand_in or place], self.scratch())
        if base:
            raise UsageError(f"{words[0]} is a whole root, so it takes no --base.")
        whole = self._whole(words[0], stand_in)
        is_known = whole.own_folders or whole.layers or whole.tree.top == Path("/")
        return whole if is_known else replace(whole, other_folders=layered.rocm_folders(whole))

    def _base(self, word: str) -> Subject:
        """A stack as a base is built for the targets that it supports, and judged on the rest."""
        if word.startswith("stack:") and self.gfx and self.gfx.strip().lower() != "all":
            supported = self.project.stack(word.removeprefix("stack:")).targets
            own = (
                str(each) for each in self.project.targets.parse(self.gfx) if each.name in supported
            )
            self.gfx = ",".join(own) or None
        return self.subject([word], None)

    def _installed(self, debs: Sequence[Path], layers: Sequence[Path], suite: str) -> Subject:
        if others := [each for each in debs if each.suffix != ".deb"]:
            raise UsageError(
                f"--base debian:SUITE takes only .deb files, and not {others[0].name}."
            )
        lock, root = LockedStack.of(self.project, DEFAULT_STACK).lock, self.scratch()
        try:
            self.packages = install_on_suite(root, self.cache, self.sandboxes, lock, suite, debs)
        except UnsatisfiableError as error:
            raise CasesFailedError(
                TestResults(findings=(finding("dependency-unsatisfiable", error.message),))
            ) from None
        return layered.laid(
            debs[0].name, Subject("", Tree(root)), Tree(root), [(e, "/") for e in layers]
        )

    def _clean_root(self) -> Subject:
        lock = LockedStack.of(self.project, DEFAULT_STACK).lock
        return Subject("a clean root", base_tree(self.cache, self.sandboxes, BaseRoot.of(lock)))

    def _whole(self, word: str, stand_in: Path | None) -> Subject:
        kind, _, name = word.partition(":")
        if Path(word).is_dir():
            return layered.root(word, stand_in or Path(word).resolve())
        if stand_in:
            return images.from_folder(word, stand_in)
        if Path(word).exists():
            return images.from_archive(self.cache, Path(word))
        if kind == "debian":
            raise UsageError("debian:SUITE is only a --base for .deb files.")
        if kind == "docker":
            return images.from_docker(self.cache, name)
        stack = LockedStack.of(self.project, name)
        if kind == "upstream":
            return Subject(word, self.services.roots.root(stack.lock, "upstream"))
        request = ReleaseRequest.parse(stack, self.gfx, formats="deb")
        self.stack, self.stack_targets = stack, request.targets
        with release_graph(self.services, stack, request) as graph:
            task = graph.installation(target_names(request.targets))
            outcomes = run_here([task, graph.packaged], self.services.pool.jobs)
        self.built = outcomes.value(graph.packaged).built
        return self.cleanup.enter_context(
            installed(self.cache, self.sandboxes, outcomes.value(task))
        )
