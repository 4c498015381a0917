"""A stack as a subject, for the commands that check one."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from rocsmith.build.tasks import Builder
from rocsmith.engine.tasks import run_here
from rocsmith.lock.stack import LockedStack
from rocsmith.release import installing
from rocsmith.release.graph import release_graph
from rocsmith.release.request import ReleaseRequest
from rocsmith.services import Services
from rocsmith.spec.targets import Target, TargetChoice, target_names
from rocsmith.subjects.opening import InstalledStack
from rocsmith.subjects.subject import Subject


@dataclass(frozen=True)
class StackSubjects:
    """Builds a stack on demand. It implements the protocol `subjects.opening.Stacks`."""

    services: Services

    @contextmanager
    def installed(self, stack: LockedStack, targets: TargetChoice) -> Iterator[InstalledStack]:
        cache, sandboxes = self.services.cache, self.services.sandboxes
        request = ReleaseRequest.of(stack, targets, formats=["deb"])
        with release_graph(self.services, stack, request) as graph:
            installation = graph.installation(target_names(request.targets))
            outcomes = run_here([installation, graph.packaged], self.services.pool.jobs)
        built = outcomes.value(graph.packaged).built
        with installing.installed(cache, sandboxes, outcomes.value(installation)) as subject:
            yield InstalledStack(subject, stack, request.targets, built)

    @contextmanager
    def staged(self, stack: LockedStack, targets: Sequence[Target]) -> Iterator[Subject]:
        built = Builder(self.services.cache, self.services.sandboxes, stack).build(targets)
        base = self.services.roots.root(stack.lock, "base")
        with self.services.cache.scratch() as folder:
            yield installing.staged(folder, base, stack.spec.release.prefix, built)
