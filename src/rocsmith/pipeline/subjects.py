"""From the words on a command line to a subject."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from rocsmith.audit.run import claimed_targets
from rocsmith.build.inputs import Inputs
from rocsmith.device.virtual import require_card
from rocsmith.errors import UsageError
from rocsmith.pipeline import stack
from rocsmith.roots import images, layered, packages
from rocsmith.roots.installed import base_root
from rocsmith.roots.machine import Machine
from rocsmith.roots.subject import Subject
from rocsmith.spec.project import DEFAULT_STACK, Project
from rocsmith.spec.targets import Target

_KINDS = (
    "A subject is a folder, package files, an image archive, docker:NAME, stack:NAME or "
    "upstream:NAME."
)


@dataclass(frozen=True)
class Choice:
    """A subject and its targets, as the user gave them."""

    words: Sequence[str]
    base: str | None = None
    gfx: str | None = None
    environment: Mapping[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        more = f" and {len(self.words) - 1} more" if len(self.words) > 1 else ""
        return self.words[0] + more + (f" over {self.base}" if self.base else "")


@dataclass(frozen=True)
class Opened:
    subject: Subject
    targets: tuple[Target, ...]
    built: tuple[Inputs, stack.Packaged] | None = None
    """The stack, if the subject is one."""


@contextmanager
def opened(machine: Machine, project: Project, choice: Choice, *, to_run: bool) -> Iterator[Opened]:
    """Raises CasesFailedError if the subject is a stack that cannot be precompiled."""
    every = choice.gfx is None or choice.gfx.strip().lower() == "all"
    asked = () if every else project.targets.parse(str(choice.gfx))
    for target in asked if to_run else ():
        require_card(target)
    with ExitStack() as cleanup:
        opener = _Opener(machine, project, choice.gfx, cleanup)
        subject = opener.subject(choice.words, choice.base)
        environment = {**subject.environment, **choice.environment}
        subject = replace(subject, name=choice.name, environment=environment)
        if to_run:
            subject = layered.with_loader_cache(machine, subject, opener.scratch())
        targets = opener.stack_targets or asked
        if not targets:
            known = [project.targets.named(name) for name in project.targets.processors]
            real = tuple(target for target in known if target.card)
            targets = real if choice.gfx else claimed_targets(subject, project.targets)
        if to_run and not targets:
            raise UsageError(f"{subject.name} has device code for no target.", fix="Give --gfx.")
        yield Opened(subject, targets, opener.built)


class _Opener:
    def __init__(
        self, machine: Machine, project: Project, gfx: str | None, cleanup: ExitStack
    ) -> None:
        self.machine, self.project, self.gfx, self.cleanup = machine, project, gfx, cleanup
        self.stack_targets: tuple[Target, ...] = ()
        self.built: tuple[Inputs, stack.Packaged] | None = None

    def scratch(self) -> Path:
        return self.cleanup.enter_context(self.machine.scratch())

    def subject(self, words: Sequence[str], base: str | None) -> Subject:
        paths = [Path(word) for word in words]
        for word in (*words, *([base] if base else [])):
            if not (Path(word).exists() or word.startswith(("stack:", "upstream:", "docker:"))):
                raise UsageError(f'There is no file or folder "{word}".', fix=_KINDS)
        if all(path.is_file() and packages.is_package(path) for path in paths):
            layers = self.machine.map(lambda path: packages.unpack(self.machine, path), paths)
            under = self.subject([base], None) if base else self._clean_root()
            return layered.over(words[0], under, layers, self.scratch())
        if len(words) > 1:
            fix = "Check one at a time. To lay packages over another subject, name it with --base."
            raise UsageError("Only package files can make one subject together.", fix=fix)
        if paths[0].is_dir() and (kind := layered.kind_of(paths[0])) != "root":
            under, folder = self.subject([base or "/"], None), paths[0].resolve()
            if kind == "prefix":
                return layered.prefix_over(words[0], under, folder, self.scratch())
            return layered.over(words[0], under, [folder], self.scratch())
        if base:
            raise UsageError(f"{words[0]} is a whole root, so it takes no --base.")
        return self._whole(words[0])

    def _clean_root(self) -> Subject:
        lock = Inputs.of(self.machine, self.project, DEFAULT_STACK).lock
        return Subject("a clean root", base_root(self.machine, lock))

    def _whole(self, word: str) -> Subject:
        kind, _, name = word.partition(":")
        if Path(word).is_dir():
            return layered.root(word, Path(word).resolve())
        if Path(word).exists():
            return images.from_archive(self.machine, Path(word))
        if kind == "docker":
            return images.from_docker(self.machine, name)
        inputs = Inputs.of(self.machine, self.project, name)
        if kind == "upstream":
            return Subject(word, self.machine.root(inputs.lock, "upstream"))
        self.stack_targets = targets = stack.choose_targets(inputs, self.gfx)
        workloads = self.project.workloads(inputs.spec.release.workloads)
        packaged = stack.package(inputs, stack.build(inputs, targets), targets, workloads)
        self.built = inputs, packaged
        return self.cleanup.enter_context(stack.installed(inputs, packaged, targets))
