"""What every check starts from: an open subject, its targets and its audit."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from rocsmith import progress
from rocsmith.check.audit.audit import Audit
from rocsmith.device import gpu
from rocsmith.device.cards import require_card
from rocsmith.errors import UsageError
from rocsmith.findings import finding
from rocsmith.libraries.library import Library
from rocsmith.results.result import CasesFailedError, Result, TestResults
from rocsmith.services import Services
from rocsmith.spec.project import Project
from rocsmith.spec.targets import Target, TargetChoice, Targets
from rocsmith.subjects import layered
from rocsmith.subjects.names import SubjectName
from rocsmith.subjects.opening import InstalledStack, Opening, Stacks
from rocsmith.subjects.subject import Subject
from rocsmith.subjects.suite_plans import UnsatisfiableError


@dataclass(frozen=True)
class SubjectRequest:
    """A subject and its targets, as the user chose them."""

    subject: SubjectName
    base: SubjectName | None = None
    targets: TargetChoice = field(default_factory=TargetChoice)
    environment: Mapping[str, str] = field(default_factory=dict)
    beside: tuple[Target, ...] = ()
    """The other cards of the machine that it runs on."""
    stand_in: Path | None = None
    """A copy of the subject's folder or wheel, or its unpacked image, to open in its place."""

    @property
    def name(self) -> str:
        return f"{self.subject} over {self.base}" if self.base else str(self.subject)


@dataclass(frozen=True)
class OpenSubject:
    subject: Subject
    targets: tuple[Target, ...]
    audit: Audit
    packages: tuple[str, ...] = ()
    stack: InstalledStack | None = None
    """Set if the subject or its base is stack:NAME."""

    @property
    def watched(self) -> Subject:
        """The subject, set up so that a case passes only if it uses more than the base."""
        return replace(self.subject, is_watched=bool(self.subject.layers))


@dataclass(frozen=True)
class Examiner:
    """Opens subjects for a command."""

    services: Services
    project: Project
    stacks: Stacks

    def examine(
        self,
        request: SubjectRequest,
        work: Callable[[OpenSubject], Result],
        *,
        to_run: bool,
        requires: Library | None = None,
    ) -> Result:
        """Return the result of `work`, or the failure that kept the subject from opening."""
        try:
            with self.opened(request, to_run=to_run, requires=requires) as found:
                return replace(work(found), packages=found.packages)
        except CasesFailedError as error:
            return Result(request.name).joined(error.tested)
        except UnsatisfiableError as error:
            unmet = finding("dependency-unsatisfiable", error.message)
            return Result(request.name).joined(TestResults(findings=(unmet,)))

    @contextmanager
    def opened(
        self, request: SubjectRequest, *, to_run: bool, requires: Library | None = None
    ) -> Iterator[OpenSubject]:
        """Open a subject, and choose its targets.

        Raises UsageError if it lacks the library that the command `requires`, and CasesFailedError
        if it is a stack that cannot be precompiled.
        """
        table, sandboxes = self.project.targets, self.services.sandboxes
        named = cards_of(table, request.targets.named) if to_run else request.targets.named
        with ExitStack() as cleanup:
            opening = Opening(
                sandboxes,
                project=self.project,
                stacks=self.stacks,
                targets=request.targets,
                cleanup=cleanup,
            )
            subject = opening.subject(request.subject, request.base, request.stand_in)
            environment = {**subject.environment, **request.environment}
            subject = replace(subject, name=request.name, environment=environment)
            if requires:
                requires.require(subject)
            if to_run:
                subject = layered.with_loader_cache(sandboxes, subject, opening.scratch())
            audit = Audit(subject, table)
            if opening.stack and not (request.base and named):
                targets = opening.stack.targets
            elif request.targets.is_all:
                targets = tuple(t for t in map(table.named, table.processors) if t.card)
            else:
                targets = named or audit.default_targets
            if to_run and not targets and not audit.damage():
                audit.require_content()
                message = f"{subject.name} has device code for no target."
                raise UsageError(message, fix="Give --gfx.")
            yield OpenSubject(
                subject, targets, audit, packages=opening.packages, stack=opening.stack
            )

    def for_this_gpu(self, request: SubjectRequest) -> SubjectRequest:
        """Check a request's targets against this machine's GPUs, which are also the default."""
        if request.beside:
            raise UsageError("--beside adds virtual cards, so it cannot go with --device gpu.")
        gpus, table = gpu.find(), self.project.targets
        present = dict.fromkeys(card.name for card in gpus)
        targets = request.targets.named or tuple(map(table.named, present))
        for target in targets:
            gpu.with_target(gpus, target.name)
        return replace(request, targets=TargetChoice(targets))


def cards_of(table: Targets, asked: Sequence[Target]) -> tuple[Target, ...]:
    """Return the cards to run on. A generic target stands for the cards that it covers."""
    covered = (table.covered_by(target) or [target] for target in asked)
    every = {str(target): target for family in covered for target in family}.values()
    if not (cards := tuple(target for target in every if target.card)):
        return tuple(filter(require_card, asked))
    if others := [target.name for target in every if not target.card]:
        progress.note(f"Not run: {' '.join(others)}, of which the virtual GPU has no model.")
    return cards
