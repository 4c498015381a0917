"""The part of a release's graph that turns builds into the bundles of its packages."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

from rocsmith.build.plan import BuildNode
from rocsmith.engine.tasks import Task, outputs, task
from rocsmith.libraries.miopen import kdb
from rocsmith.lock.stack import LockedStack
from rocsmith.packaging import stack_packages
from rocsmith.packaging.bundle import Bundle
from rocsmith.packaging.distribution_packages import RecipeBundles, distributed_bundles
from rocsmith.packaging.stack_packages import StackBundles, StagedPart
from rocsmith.release.precompiling import CompilerCaches, kernel_database
from rocsmith.release.request import ReleaseRequest
from rocsmith.results.sections import FinishedBuild
from rocsmith.services import Services
from rocsmith.spec.targets import target_names
from rocsmith.spec.workloads import Gemm
from rocsmith.subjects.installed import BaseRoot


@dataclass(frozen=True, kw_only=True)
class BundleTasks:
    services: Services
    stack: LockedStack
    request: ReleaseRequest
    compiled: CompilerCaches
    builds: Sequence[tuple[BuildNode, Task[FinishedBuild]]]

    def builds_for(self, target: str) -> list[Task[FinishedBuild]]:
        """Return the builds for all targets, and those whose code a target runs."""
        names = {None, self.stack.spec.served.get(target, target)}
        return [build for node, build in self.builds if node.target_name in names]

    @functools.cached_property
    def distributed(self) -> Task[dict[str, RecipeBundles]]:
        return task("bundle for the distribution", distributed_bundles)(
            cache=self.services.cache,
            sandboxes=self.services.sandboxes.using(),
            stack=self.stack,
            built=outputs(self._shared_builds),
        )

    @functools.cached_property
    def common(self) -> Task[dict[str, Bundle]]:
        return task("bundle common", stack_packages.common)(
            cache=self.services.cache,
            roots=self.services.roots,
            stack=self.stack,
            built=outputs(self._shared_builds),
            distributed=self.distributed.output,
        )

    @functools.cached_property
    def development(self) -> Task[list[Bundle]]:
        return task("bundle development", stack_packages.development)(
            cache=self.services.cache,
            stack=self.stack,
            built=outputs(self._shared_builds),
            shared=self.common.output,
            distributed=self.distributed.output,
        )

    @functools.cached_property
    def databases(self) -> dict[str, list[Task[StagedPart]]]:
        """The kernel databases of each target. Its xnack+ variant has one of its own."""
        spec = self.stack.spec
        tasks: dict[str, list[Task[StagedPart]]] = {name: [] for name in self._code_names}
        limited = {limit.workload for limit in spec.limits if not limit.executed}
        workloads = [
            workload
            for workload in self.request.workloads
            if workload.name not in limited and not isinstance(workload, Gemm)
        ]
        if not workloads or spec.release.extends:
            return tasks
        testbeds = self.services.testbeds.using("device", "llvm")
        downloads = (*testbeds.sandboxes.downloads, *BaseRoot.of(self.stack.lock).downloads)
        for target in kdb.distinct(self.stack.code_targets(self.request.targets)):
            database = task(
                f"precompile {target}", kernel_database, shared=True, downloads=downloads
            )(
                testbeds=testbeds,
                compiled=self.compiled,
                stack=self.stack,
                built=outputs(self.builds_for(target.name)),
                shared=self.common.output,
                target=target,
                workloads=workloads,
            )
            tasks[target.name].append(database)
        return tasks

    @functools.cached_property
    def targets(self) -> dict[str, Task[list[Bundle]]]:
        tasks = {
            name: task(f"bundle {name}", stack_packages.for_target)(
                cache=self.services.cache,
                stack=self.stack,
                built=outputs(self.builds_for(name)),
                shared=self.common.output,
                target=name,
                databases=outputs(self.databases[name]),
            )
            for name in self._code_names
        }
        served = self.stack.spec.served
        for name in sorted(served.keys() & target_names(self.request.targets)):
            tasks[name] = task(f"bundle {name}", stack_packages.for_served)(
                cache=self.services.cache,
                target=name,
                code=served[name],
                serving=tasks[served[name]].output,
            )
        return tasks

    @functools.cached_property
    def packaged(self) -> Task[StackBundles]:
        return task("bundles", StackBundles.of)(
            built=[build.output for _, build in self.builds],
            shared=self.common.output,
            development=self.development.output,
            targets=outputs(self.targets.values()),
        )

    @property
    def _code_names(self) -> list[str]:
        return sorted(target_names(self.stack.code_targets(self.request.targets)))

    @property
    def _shared_builds(self) -> list[Task[FinishedBuild]]:
        """The builds that stage files for all targets. One per target may too, such as headers."""
        return [
            build for node, build in self.builds if node.inputs.recipe.per_target or not node.target
        ]
