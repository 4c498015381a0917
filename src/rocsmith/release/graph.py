"""The one description of a release: its tasks, and the values that flow between them.

build -> common bundle -> precompile -> target bundle -> .deb -> test -> hardware test
all tests -> other packages, images -> image tests -> records
"""

import functools
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rocsmith.build.plan import BuildNode
from rocsmith.build.tasks import Builder
from rocsmith.cache.results import ResultCache
from rocsmith.execution.graph import Task
from rocsmith.lock.stack import LockedStack
from rocsmith.miopen import kdb
from rocsmith.release import bundles, testing
from rocsmith.release.bundles import StackBundles, StagedPart, common_name
from rocsmith.release.delivery import OutputFile
from rocsmith.release.distributed import distributed_bundles
from rocsmith.release.image_tests import check_image
from rocsmith.release.images import plan_image
from rocsmith.release.installing import Installation
from rocsmith.release.native_sources import native_sources
from rocsmith.release.precompiling import CompilerCaches, kernel_database
from rocsmith.release.records import records
from rocsmith.release.request import ReleaseRequest
from rocsmith.release.snapshot import write_snapshot
from rocsmith.release.source_packages import source_bundles, stack_source
from rocsmith.release.testing import TargetTests
from rocsmith.results.result import TestResults
from rocsmith.results.sections import FinishedBuild
from rocsmith.roots.installed import BaseRoot
from rocsmith.services import Services
from rocsmith.ship.bundle import Bundle, PackageMetadata
from rocsmith.ship.formats import PACKAGE_FORMATS, Packager
from rocsmith.ship.oci import ImagePlan, write_image
from rocsmith.ship.rpm import rpmlint_filters
from rocsmith.spec.targets import Target, one_of_each, target_names
from rocsmith.spec.workloads import Gemm

_Files = list[OutputFile]


@dataclass(frozen=True)
class ReleaseGraph:
    services: Services
    stack: LockedStack
    request: ReleaseRequest
    compiled: CompilerCaches
    gpus: Collection[str] = ()
    """The targets that are tested on a real GPU."""
    delay: int = 0
    """Seconds by which builds see a later date."""

    @functools.cached_property
    def builds(self) -> list[tuple[BuildNode, Task[FinishedBuild]]]:
        builder = Builder(self.services.cache, self.services.sandboxes, self.stack, self.delay)
        return builder.tasks(self.request.targets) if self._has_packages else []

    @functools.cached_property
    def common(self) -> Task[dict[str, Bundle]]:
        services = (self.services.cache, self.services.roots)
        values = (self.stack, self._shared_builds, self._distributed)
        return Task("bundle common", bundles.common, (*services, *values))

    @functools.cached_property
    def databases(self) -> dict[str, list[Task[StagedPart]]]:
        """The kernel databases of each target. Its xnack+ variant has one of its own."""
        spec = self.stack.spec
        tasks: dict[str, list[Task[StagedPart]]] = {name: [] for name in self._code_names}
        limited = {limit.workload for limit in spec.limits if not limit.executed}
        workloads = [each for each in self.request.workloads if each.name not in limited]
        workloads = [each for each in workloads if not isinstance(each, Gemm)]
        wanted = workloads and not spec.release.extends
        for target in kdb.distinct(self.stack.code_targets(self.request.targets)) if wanted else ():
            services = (self.services.testbeds, self.compiled)
            values = (self.stack, self._builds_for(target.name), self.common, target, workloads)
            name = f"precompile {target}"
            tasks[target.name].append(
                Task(name, kernel_database, (*services, *values), shared=True)
            )
        return tasks

    @functools.cached_property
    def packaged(self) -> Task[StackBundles]:
        built, own = [task for _, task in self.builds], list(self._target_bundles.values())
        return Task("bundles", StackBundles.of, (built, self.common, self._development, own))

    def installation(self, names: Sequence[str]) -> Task[Installation]:
        """Return the task that says how to install the packages of some targets."""
        served = self.stack.spec.served
        debs = [self._debs[n] for n in dict.fromkeys([*(served.get(n, n) for n in names), *names])]
        values = (self.stack, self._debs["common"], debs)
        return Task(f"installation {' '.join(names)}", Installation.of, values)

    @functools.cached_property
    def tests(self) -> list[Task[TestResults]]:
        """The tests of the installed packages: with no GPU, and then with one."""
        testbeds, request = self.services.testbeds, self.request
        targets = request.targets if self._has_packages else ()
        tasks: list[Task[TestResults]] = []
        for target in targets:
            values = (testbeds, self.compiled, *self._test_values(target))
            tasks.append(Task(f"test {target}", testing.without_a_gpu, values, shared=True))
        for target in (each for each in one_of_each(targets) if each.name in self.gpus):
            name, earlier = target.name, [tasks[targets.index(target)]]
            real = (testbeds, *self._test_values(target), name in request.hardware)
            tasks.append(Task(f"hardware {name}", testing.on_hardware, real, earlier, True, name))
        return tasks

    @functools.cached_property
    def image_plans(self) -> list[Task[ImagePlan]]:
        services = (self.services.cache, self.services.sandboxes)
        values = (self.stack, self.packaged if self._has_packages else None, self.request)
        return [
            Task(f"plan image {name}", plan_image, (*services, *values, name), self.tests)
            for name in self.request.images
        ]

    @functools.cached_property
    def image_tests(self) -> list[Task[TestResults]]:
        first = (self.services.testbeds, self.stack.project)
        own = list(self._planned_tests.values())
        return [
            Task(f"test image {name}", check_image, (*first, plan, self.request, own))
            for name, plan in zip(self.request.images, self.image_plans, strict=True)
        ]

    @functools.cached_property
    def files(self) -> Task[_Files]:
        """Every artifact. The task has no value unless all tests have passed."""
        services = (self.services.cache, self.services.sandboxes)
        packages = list(self._packages())
        images = [
            Task(f"write image {name}", write_image, (*services, plan), self.image_tests)
            for name, plan in zip(self.request.images, self.image_plans, strict=True)
        ]
        kinds, made = [kind for kind, _ in packages], [task for _, task in packages]
        listed = Task("list files", _output_files, (self.services.cache, kinds, made, images))
        packaged = self.packaged if self._has_packages else None
        values = (self.stack, self.request, packaged, self.image_plans, listed)
        return Task("records", records, (*services, *values), [*self.tests, *self.image_tests])

    @property
    def _has_packages(self) -> bool:
        return self.request.needs_the_stack(self.stack.spec)

    @property
    def _code_names(self) -> list[str]:
        return sorted(target_names(self.stack.code_targets(self.request.targets)))

    @property
    def _shared_builds(self) -> list[Task[FinishedBuild]]:
        """A build per target stages shared files too, such as headers."""
        return [
            task for node, task in self.builds if node.inputs.recipe.per_target or not node.target
        ]

    def _builds_for(self, target: str) -> list[Task[FinishedBuild]]:
        names = {None, self.stack.spec.served.get(target, target)}
        return [task for node, task in self.builds if node.target_name in names]

    def _test_values(self, target: Target) -> tuple[Task[Installation], Task[TargetTests]]:
        return self.installation([target.name]), self._planned_tests[str(target)]

    @functools.cached_property
    def _planned_tests(self) -> dict[str, Task[TargetTests]]:
        def task(target: Target) -> Task[TargetTests]:
            values = (self.stack, self._builds_for(target.name), target, self.request.workloads)
            return Task(f"plan tests {target}", TargetTests.of, values)

        return {str(each): task(each) for each in self.request.targets if self._has_packages}

    @functools.cached_property
    def _distributed(self) -> Task[dict[str, dict[str, Bundle]]]:
        values = (self.services.cache, self.services.sandboxes, self.stack, self._shared_builds)
        return Task("bundle for the distribution", distributed_bundles, values)

    @functools.cached_property
    def _shared(self) -> Task[list[Bundle]]:
        return Task("list common", _listed, (self.common,))

    @functools.cached_property
    def _development(self) -> Task[list[Bundle]]:
        return Task(
            "bundle development",
            bundles.development,
            (self.services.cache, self.stack, self._shared_builds, self.common, self._distributed),
        )

    @functools.cached_property
    def _target_bundles(self) -> dict[str, Task[list[Bundle]]]:
        def task(name: str) -> Task[list[Bundle]]:
            values = (self.stack, self._builds_for(name), self.common, name, self.databases[name])
            return Task(f"bundle {name}", bundles.for_target, (self.services.cache, *values))

        tasks = {name: task(name) for name in self._code_names}
        for name in sorted(self.stack.spec.served.keys() & target_names(self.request.targets)):
            code = self.stack.spec.served[name]
            values = (self.services.cache, name, code, tasks[code])
            tasks[name] = Task(f"bundle {name}", bundles.for_served, values)
        return tasks

    @functools.cached_property
    def _packager(self) -> Packager:
        about = (BaseRoot.of(self.stack.lock), PackageMetadata.of(self.stack.spec.release))
        return Packager(self.services.cache, self.services.sandboxes, *about)

    def _pack(self, kind: str, after: Sequence[Task[object]]) -> dict[str, Task[list[Path]]]:
        parts = {"common": self._shared, "development": self._development, **self._target_bundles}
        return {
            name: Task(f"pack {kind} {name}", self._packager.pack, (kind, part), after, shared=True)
            for name, part in parts.items()
        }

    @functools.cached_property
    def _debs(self) -> dict[str, Task[list[Path]]]:
        """The tests install the .debs, so these are made first, whatever formats are asked for."""
        return self._pack("deb", ())

    def _packages(self) -> Iterator[tuple[str, Task[list[Path]]]]:
        services, formats = self.services, self.request.formats if self._has_packages else ()
        for kind in (each for each in PACKAGE_FORMATS if each in formats):
            tasks = self._debs if kind == "deb" else self._pack(kind, self.tests)
            yield from ((kind, task) for task in tasks.values())
        if "source" in formats:
            yield from (("source", task) for task in self._sources())
        overrides = self.stack.spec.release.overrides.get("rpmlint")
        if overrides and {"rpm", "source"} & set(formats):
            name, text = f"{common_name(self.stack)}.rpmlintrc", rpmlint_filters(overrides)
            yield (
                "rpmlintrc",
                Task("rpmlint filters", lambda: [services.cache.text_file(name, text)]),
            )

    def _sources(self) -> Iterator[Task[list[Path]]]:
        stack, packager, cache = self.stack, self._packager, self.services.cache
        built = [task for node, task in self.builds if not node.target]
        first, targets = (
            (cache, self.services.roots, stack),
            stack.code_targets(self.request.targets),
        )
        sources = Task("bundle sources", source_bundles, (*first, built, targets))
        yield Task("pack sources", packager.pack_sources, (sources,), self.tests, True)
        native = Task("bundle native sources", native_sources, (*first, self._distributed))
        yield Task("pack native sources", packager.pack_native_sources, (native,), self.tests, True)
        if "rpm" in self.request.formats and "" in stack.spec.packages:
            recipes = write_snapshot(cache, stack, self.services.toolbox)
            own = [stack_source(stack, self.request.targets, recipes)]
            yield Task("pack recipes", packager.pack_recipes, (own,), self.tests)


def _listed(shared: Mapping[str, Bundle]) -> list[Bundle]:
    return list(shared.values())


def _output_files(
    cache: ResultCache,
    kinds: Sequence[str],
    packages: Sequence[Sequence[Path]],
    images: Sequence[Path],
) -> _Files:
    groups = [*zip(kinds, packages, strict=True), ("oci", images)]
    return [OutputFile.of(cache, kind, path) for kind, paths in groups for path in paths]


@contextmanager
def release_graph(
    services: Services, stack: LockedStack, request: ReleaseRequest, **options: Any
) -> Iterator[ReleaseGraph]:
    with services.cache.scratch() as compiled:
        yield ReleaseGraph(services, stack, request, CompilerCaches(compiled), **options)
