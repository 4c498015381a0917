"""A stack with the services that take it through each stage, one call at a time."""

from contextlib import contextmanager
from dataclasses import dataclass, replace

from rocsmith.build.tasks import Builder
from rocsmith.check.examining import Examiner
from rocsmith.engine.pool import Pool
from rocsmith.engine.tasks import run_here
from rocsmith.lock.stack import LockedStack
from rocsmith.packaging.formats import Packager
from rocsmith.release import installing
from rocsmith.release.as_subject import StackSubjects
from rocsmith.release.graph import release_graph
from rocsmith.release.request import ReleaseRequest
from rocsmith.services import Services
from rocsmith.spec.targets import target_names
from rocsmith.subjects.installed import BaseRoot, base_tree, install


@dataclass(frozen=True)
class StackUnderTest(LockedStack):
    services: Services

    @classmethod
    def load(cls, services, project, name):
        return cls(**vars(LockedStack.of(project, name)), services=services)

    @property
    def base(self):
        return BaseRoot.of(self.lock)

    @property
    def base_tree(self):
        return base_root(self.services, self.lock)

    def sandbox(self, root):
        sandbox = self.services.sandboxes.tools(self.lock.packages_of(root))
        return sandbox.setting({"SOURCE_DATE_EPOCH": str(self.lock.epoch)})

    def chosen(self, gfx=None):
        return self.targets(self.project.targets.choice(gfx))

    def plan(self, targets):
        return self._builder.plan(self._parsed(targets))

    def build(self, targets):
        return self._builder.build(self._parsed(targets))

    def staged(self, targets, folder):
        return installing.staged(
            folder, self.base_tree, self.spec.release.prefix, self.build(targets)
        )

    def package(self, targets, workloads):
        return self._value(targets, workloads, lambda graph: graph.packaged)

    def deb(self, bundle):
        packager = Packager(self.services.cache, self.services.sandboxes, self.base)
        (file,) = packager.pack("deb", [bundle])
        return file

    @contextmanager
    def installed(self, targets, workloads):
        what = self._value(
            targets, workloads, lambda graph: graph.installation(target_names(targets))
        )
        with installing.installed(self.services.cache, self.services.sandboxes, what) as subject:
            yield subject

    def install(self, debs, folder):
        install(folder, self.services.cache, self.services.sandboxes, self.base, debs)

    @property
    def _builder(self):
        return Builder(self.services.cache, self.services.sandboxes, self)

    def _parsed(self, targets):
        return [self.project.targets.named(t) if isinstance(t, str) else t for t in targets]

    def _value(self, targets, workloads, goal):
        request = ReleaseRequest(tuple(targets), tuple(workloads), ("deb",))
        with release_graph(self.services, self, request) as graph:
            return run_here([task := goal(graph)], self.services.pool.jobs).value(task)


def base_root(services, lock, name="base"):
    return base_tree(services.cache, services.sandboxes, BaseRoot.of(lock, name))


def examiner(services, project):
    return Examiner(services, project, StackSubjects(services))


def with_jobs(services, jobs):
    return replace(services, pool=Pool(jobs))
