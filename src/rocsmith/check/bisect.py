"""`bisect`: which packages make the difference between a lock that passes and one that fails."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from rocsmith import progress
from rocsmith.check.examining import Examiner
from rocsmith.check.workloads.suite import smoke
from rocsmith.errors import UsageError, suggest
from rocsmith.findings import Finding, ranked
from rocsmith.lock.intermediate import IntermediateLocks, Moved
from rocsmith.lock.model import Lock, Package
from rocsmith.lock.stack import LockedStack
from rocsmith.results.cases import Case
from rocsmith.results.verdict import Device
from rocsmith.spec.stack_spec import StackSpec
from rocsmith.spec.targets import Target
from rocsmith.spec.workloads import Workload
from rocsmith.subjects.layered import extended
from rocsmith.subjects.subject import Subject


@dataclass(frozen=True)
class BisectRequest:
    good: Lock
    bad: Lock
    targets: Sequence[Target]
    """Empty for the stack's default targets."""
    workloads: Sequence[Workload]
    device: Device
    root: str | None
    environment: dict[str, str]


@dataclass(frozen=True)
class Culprit:
    source: str
    good: Sequence[Package]
    bad: Sequence[Package]


@dataclass(frozen=True)
class Bisection:
    subject: str
    good: Lock
    culprits: tuple[Culprit, ...]
    changed: int
    trials: tuple[tuple[Moved, bool], ...]
    """For each trial, the source packages that had moved and whether it failed."""
    skipped: int
    case: Case
    """The failure, with only the culprits moved."""

    @property
    def findings(self) -> tuple[Finding, ...]:
        return ranked(self.case.findings)


def bisect_locks(examiner: Examiner, question: BisectRequest) -> Bisection:
    project, good, bad = examiner.project, question.good, question.bad
    if good.stack != bad.stack:
        raise UsageError(f"The locks are of two stacks, {good.stack} and {bad.stack}.")
    spec = project.stack(good.stack) if good.stack in project.stacks else None
    release = spec and spec.stack.release
    if not (targets := question.targets):
        if not (release and release.default_targets):
            raise UsageError(f"The stack {good.stack} has no default target.", fix="Give --gfx.")
        targets = project.targets.parse(" ".join(release.default_targets))
    reasons = []
    for root in _candidates(question, spec):
        trials = _Trials(examiner, question, spec=spec, root=root, targets=targets)
        if not (reason := trials.objection()):
            return trials.search()
        reasons.append(f"\n  {trials.name}: {reason}")
    raise UsageError(
        f"There is nothing to bisect:{''.join(reasons) or ' no root of these locks has MIOpen.'}",
        fix="Check the order of the locks, --gfx and --workload. --root names what is tested.",
    )


def _candidates(question: BisectRequest, spec: StackSpec | None) -> list[str | None]:
    """Return the roots that have MIOpen. None stands for the stack's own recipes."""
    roots = [name for name in question.good.roots if name in question.bad.roots]
    if question.root:
        if question.root not in roots:
            raise UsageError(
                f'Not both locks have a root "{question.root}". {suggest(question.root, roots)}'
            )
        return [question.root]
    release = spec and spec.stack.release
    found = [n for n in roots if any("miopen" in p.name for p in question.good.root(n))]
    found.sort(key=lambda name: name == "upstream")
    return [None, *found] if release and not release.extends else [*found]


class _Trials:
    """Smoke tests of one root, on locks in which some packages have moved from good to bad."""

    def __init__(
        self,
        examiner: Examiner,
        question: BisectRequest,
        spec: StackSpec | None,
        root: str | None,
        targets: Sequence[Target],
    ) -> None:
        self.examiner, self.question, self.root = examiner, question, root
        self.services = services = examiner.services
        self.name = f"the root {root}" if root else f"the recipes of {question.good.stack}"
        self.targets, self.workloads = targets, question.workloads
        self.spec = spec
        roots, recipes = [root] if root else [], []
        if spec and not root:
            # The recipes that are built once for each target are not needed to run MIOpen.
            self.spec = spec.only(
                name for name, recipe in spec.recipes.items() if not recipe.per_target
            )
            built_in = (
                self.spec.build_root(name)
                for name, recipe in self.spec.recipes.items()
                if recipe.build
            )
            roots, recipes = sorted({"base", "tools", *built_in}), list(self.spec.recipes)
        self.mixes = IntermediateLocks(
            services.store, good=question.good, bad=question.bad, roots=roots, recipes=recipes
        )
        self.done: dict[Moved, tuple[Case, ...]] = {}

    def objection(self) -> str | None:
        """Return why there is no regression, or else narrow later trials to one failing case."""
        if not self.mixes.changed:
            return "no package has changed."
        self.mixes.fetch()
        failing = [case for case in self._run(self.mixes.changed) if case.status == "fail"]
        if not failing:
            return "no workload fails with the bad lock."
        self.workloads = [w for w in self.workloads if any(c.workload == w.name for c in failing)]
        passing = {(c.workload, c.device) for c in self._run(frozenset()) if c.status == "pass"}
        if not (case := next((c for c in failing if (c.workload, c.device) in passing), None)):
            return f"{failing[0].workload} does not pass with the good lock either."
        self.workloads = [workload for workload in self.workloads if workload.name == case.workload]
        self.targets = [target for target in self.targets if str(target) == case.device]
        return None

    def search(self) -> Bisection:
        guilty = smallest(
            self.mixes.changed, self.mixes.installable, lambda m: bool(self._failure(m))
        )
        case = self._failure(guilty)
        assert case
        return Bisection(
            subject=self.name,
            good=self.question.good,
            culprits=tuple(Culprit(name, *self.mixes.packages(name)) for name in sorted(guilty)),
            changed=len(self.mixes.changed),
            trials=tuple((moved, bool(self._failure(moved))) for moved in self.done),
            skipped=len(self.mixes.skipped),
            case=case,
        )

    def _failure(self, moved: Moved) -> Case | None:
        wanted = (self.workloads[0].name, str(self.targets[0]), "fail")
        return next(
            (c for c in self._run(moved) if (c.workload, c.device, c.status) == wanted), None
        )

    def _run(self, moved: Moved) -> tuple[Case, ...]:
        if moved not in self.done:
            title = f"Trial {len(self.done) + 1}: {len(moved)} of {len(self.mixes.changed)} moved"
            with progress.step(title), self._subject(self.mixes.lock(moved)) as subject:
                environment = {**subject.environment, **self.question.environment}
                self.done[moved] = smoke(
                    self.services.testbeds,
                    replace(subject, environment=environment),
                    self.targets,
                    self.workloads,
                    device=self.question.device,
                )
        return self.done[moved]

    @contextmanager
    def _subject(self, lock: Lock) -> Iterator[Subject]:
        release = self.spec and self.spec.stack.release
        cache, roots = self.services.cache, self.services.roots
        with cache.scratch() as scratch:
            if release and release.extends and release.extends.root == self.root:
                root = roots.root(lock, release.extends.root)
                yield extended(self.name, root, release.extends, layers=[], folder=scratch)
            elif self.root:
                yield Subject(self.name, roots.root(lock, self.root))
            else:
                assert self.spec
                stack = LockedStack(self.examiner.project, self.spec, lock)
                with self.examiner.stacks.staged(stack, self.targets) as subject:
                    yield subject


def smallest(
    changes: Moved,
    complete: Callable[[Collection[str]], Moved],
    fails: Callable[[Moved], bool],
) -> Moved:
    """Return a smallest subset of `changes` that fails. All of them together must fail.

    `complete` adds the changes that a subset depends on. Each round bisects for the first change
    at which the failure appears. If the changes found so far do not fail alone, the next round
    looks for another one before it.
    """
    # Dependencies come first. Otherwise one would only be blamed together with what needs it.
    order = sorted(changes, key=lambda change: (len(complete([change])), change))
    found: list[str] = []
    while order and not (found and fails(complete(found))):
        counts = range(1, len(order))
        last = bisect_left(counts, True, key=lambda n: fails(complete([*found, *order[:n]])))
        found.append(order[last])
        order = order[:last]
    return complete(found)
