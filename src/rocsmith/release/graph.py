"""The one description of a release: its tasks, and the values that flow between them.

build -> common bundle -> precompile -> target bundle -> .deb -> test -> hardware test
all tests -> other packages, images -> image tests -> records
"""

import functools
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from rocsmith.build.plan import BuildNode
from rocsmith.build.tasks import Builder
from rocsmith.device.testbed import Testbeds
from rocsmith.engine.cache import ResultCache
from rocsmith.engine.tasks import Task, outputs, task
from rocsmith.libraries.miopen import kdb
from rocsmith.lock.stack import LockedStack
from rocsmith.packaging import stack_packages
from rocsmith.packaging.bundle import Bundle, PackageMetadata
from rocsmith.packaging.distribution_packages import distributed_bundles
from rocsmith.packaging.formats import PACKAGE_FORMATS, Packager
from rocsmith.packaging.images.oci import ImagePlan, write_image
from rocsmith.packaging.native_sources import native_sources
from rocsmith.packaging.rpm import rpmlint_filters
from rocsmith.packaging.source_packages import source_bundles, stack_source
from rocsmith.packaging.stack_packages import StackBundles, StagedPart, common_name
from rocsmith.release import testing
from rocsmith.release.image_tests import check_image
from rocsmith.release.images import plan_image
from rocsmith.release.installing import Installation
from rocsmith.release.precompiling import CompilerCaches, kernel_database
from rocsmith.release.records import records
from rocsmith.release.request import ReleaseRequest
from rocsmith.release.snapshot import write_snapshot
from rocsmith.release.testing import TargetTests
from rocsmith.results.delivery import OutputFile
from rocsmith.results.result import TestResults
from rocsmith.results.sections import FinishedBuild
from rocsmith.services import Services
from rocsmith.spec.targets import Target, one_of_each, target_names
from rocsmith.spec.workloads import Gemm
from rocsmith.subjects.installed import BaseRoot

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
        return task("bundle common", stack_packages.common)(
            cache=self.services.cache,
            roots=self.services.roots,
            stack=self.stack,
            built=outputs(self._shared_builds),
            distributed=self._distributed.output,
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
        testbeds = self.services.testbeds.using("device")
        downloads = (*testbeds.sandboxes.downloads, *self._base.downloads)
        for target in kdb.distinct(self.stack.code_targets(self.request.targets)):
            database = task(
                f"precompile {target}", kernel_database, shared=True, downloads=downloads
            )(
                testbeds=testbeds,
                compiled=self.compiled,
                stack=self.stack,
                built=outputs(self._builds_for(target.name)),
                shared=self.common.output,
                target=target,
                workloads=workloads,
            )
            tasks[target.name].append(database)
        return tasks

    @functools.cached_property
    def packaged(self) -> Task[StackBundles]:
        return task("bundles", StackBundles.of)(
            built=[build.output for _, build in self.builds],
            shared=self.common.output,
            development=self._development.output,
            targets=outputs(self._target_bundles.values()),
        )

    def installation(self, names: Sequence[str]) -> Task[Installation]:
        """Return the task that says how to install the packages of some targets."""
        served, extends = self.stack.spec.served, self.stack.spec.release.extends
        needed = dict.fromkeys([*(served.get(name, name) for name in names), *names])
        downloads = self.stack.lock.packages_of(extends.root) if extends else ()
        return task(f"installation {' '.join(names)}", Installation.of, downloads=downloads)(
            stack=self.stack,
            common=self._debs["common"].output,
            debs=[self._debs[name].output for name in needed],
        )

    @functools.cached_property
    def tests(self) -> list[Task[TestResults]]:
        """The tests of the installed packages: with no GPU, and then with one."""
        spec = self.stack.spec
        has_own_tests = any(recipe.tests for recipe in spec.recipes.values())
        executes = bool(spec.release.executed) or has_own_tests
        testbeds = self._testbeds(executes=executes)
        downloads = testbeds.sandboxes.downloads if executes or self.request.workloads else ()
        targets = self.request.targets if self._has_packages else ()
        virtual = {
            target: task(f"test {target}", testing.without_a_gpu, shared=True, downloads=downloads)(
                testbeds=testbeds,
                compiled=self.compiled,
                what=self.installation([target.name]).output,
                tests=self._planned_tests[target].output,
            )
            for target in targets
        }
        real = [
            task(
                f"hardware {target.name}",
                testing.on_hardware,
                after=[virtual[target]],
                shared=True,
                gpu=target.name,
            )(
                testbeds=testbeds,
                what=self.installation([target.name]).output,
                tests=self._planned_tests[target].output,
                required=target.name in self.request.hardware,
            )
            for target in one_of_each(targets)
            if target.name in self.gpus
        ]
        return [*virtual.values(), *real]

    @functools.cached_property
    def image_plans(self) -> dict[str, Task[ImagePlan]]:
        return {name: self._image_plan(name) for name in self.request.images}

    @functools.cached_property
    def image_tests(self) -> list[Task[TestResults]]:
        return [self._image_test(name) for name in self.request.images]

    @functools.cached_property
    def files(self) -> Task[_Files]:
        """Every artifact. The task has no value unless all tests have passed."""
        cache, sandboxes = self.services.cache, self.services.sandboxes.using()
        packages = list(self._packages())
        images = [
            task(f"write image {name}", write_image, after=self.image_tests)(
                cache=cache, sandboxes=sandboxes, plan=plan.output
            )
            for name, plan in self.image_plans.items()
        ]
        listed = task("list files", _output_files)(
            cache=cache,
            kinds=[kind for kind, _ in packages],
            packages=[files.output for _, files in packages],
            images=outputs(images),
        )
        return task("records", records, after=[*self.tests, *self.image_tests])(
            cache=cache,
            sandboxes=sandboxes,
            stack=self.stack,
            request=self.request,
            packaged=self.packaged.output if self._has_packages else None,
            plans=outputs(self.image_plans.values()),
            files=listed.output,
        )

    @property
    def _has_packages(self) -> bool:
        return self.request.needs_the_stack(self.stack.spec)

    @functools.cached_property
    def _base(self) -> BaseRoot:
        return BaseRoot.of(self.stack.lock)

    @property
    def _code_names(self) -> list[str]:
        return sorted(target_names(self.stack.code_targets(self.request.targets)))

    @property
    def _shared_builds(self) -> list[Task[FinishedBuild]]:
        """The builds that stage shared files. A build per target does too, such as headers."""
        return [
            build for node, build in self.builds if node.inputs.recipe.per_target or not node.target
        ]

    def _builds_for(self, target: str) -> list[Task[FinishedBuild]]:
        names = {None, self.stack.spec.served.get(target, target)}
        return [build for node, build in self.builds if node.target_name in names]

    def _testbeds(self, *, executes: bool) -> Testbeds:
        testbeds = self.services.testbeds
        return testbeds.using("device", "llvm") if executes else testbeds.using("device")

    @functools.cached_property
    def _planned_tests(self) -> dict[Target, Task[TargetTests]]:
        return {
            target: task(f"plan tests {target}", TargetTests.of)(
                stack=self.stack,
                built=outputs(self._builds_for(target.name)),
                target=target,
                workloads=self.request.workloads,
            )
            for target in self.request.targets
            if self._has_packages
        }

    def _image_plan(self, name: str) -> Task[ImagePlan]:
        spec, sandboxes = self.stack.spec, self.services.sandboxes
        is_trimmed = self.request.trim or spec.images[name].trim
        tools = sandboxes.using("compressors") if is_trimmed else sandboxes.using()
        base = BaseRoot.of(self.stack.lock, spec.image_root(name))
        downloads = (*tools.downloads, *base.downloads)
        return task(f"plan image {name}", plan_image, after=self.tests, downloads=downloads)(
            cache=self.services.cache,
            sandboxes=tools,
            stack=self.stack,
            packaged=self.packaged.output if self._has_packages else None,
            request=self.request,
            name=name,
        )

    def _image_test(self, name: str) -> Task[TestResults]:
        has_own_tests = bool(self.stack.spec.images[name].tests)
        testbeds = self._testbeds(executes=has_own_tests)
        downloads = testbeds.sandboxes.downloads if has_own_tests else ()
        return task(f"test image {name}", check_image, downloads=downloads)(
            testbeds=testbeds,
            project=self.stack.project,
            plan=self.image_plans[name].output,
            request=self.request,
            planned=outputs(self._planned_tests.values()),
        )

    @functools.cached_property
    def _distributed(self) -> Task[dict[str, dict[str, Bundle]]]:
        return task("bundle for the distribution", distributed_bundles)(
            cache=self.services.cache,
            sandboxes=self.services.sandboxes.using(),
            stack=self.stack,
            built=outputs(self._shared_builds),
        )

    @functools.cached_property
    def _shared(self) -> Task[list[Bundle]]:
        return task("list common", _listed)(shared=self.common.output)

    @functools.cached_property
    def _development(self) -> Task[list[Bundle]]:
        return task("bundle development", stack_packages.development)(
            cache=self.services.cache,
            stack=self.stack,
            built=outputs(self._shared_builds),
            shared=self.common.output,
            distributed=self._distributed.output,
        )

    @functools.cached_property
    def _target_bundles(self) -> dict[str, Task[list[Bundle]]]:
        tasks = {
            name: task(f"bundle {name}", stack_packages.for_target)(
                cache=self.services.cache,
                stack=self.stack,
                built=outputs(self._builds_for(name)),
                shared=self.common.output,
                target=name,
                databases=outputs(self.databases[name]),
            )
            for name in self._code_names
        }
        served = self.stack.spec.served
        for name in sorted(served.keys() & target_names(self.request.targets)):
            tasks[name] = task(f"bundle {name}", stack_packages.for_served)(
                self.services.cache, name, served[name], tasks[served[name]].output
            )
        return tasks

    def _packager(self, kind: str) -> Packager:
        sandboxes = self.services.sandboxes
        return Packager(
            cache=self.services.cache,
            sandboxes=sandboxes.using() if kind == "deb" else sandboxes.using("packaging"),
            base=self._base,
            metadata=PackageMetadata.of(self.stack.spec.release),
        )

    def _pack(self, kind: str, after: Sequence[Task[object]]) -> dict[str, Task[list[Path]]]:
        packager = self._packager(kind)
        downloads = (*packager.sandboxes.downloads, *self._base.downloads)
        parts = {"common": self._shared, "development": self._development, **self._target_bundles}
        return {
            name: task(
                f"pack {kind} {name}", packager.pack, after=after, shared=True, downloads=downloads
            )(kind=kind, bundles=part.output)
            for name, part in parts.items()
        }

    @functools.cached_property
    def _debs(self) -> dict[str, Task[list[Path]]]:
        """The tests install the .debs, so these are made first, whatever formats are asked for."""
        return self._pack("deb", after=())

    def _packages(self) -> Iterator[tuple[str, Task[list[Path]]]]:
        formats = self.request.formats if self._has_packages else ()
        for kind in PACKAGE_FORMATS:
            if kind in formats:
                tasks = self._debs if kind == "deb" else self._pack(kind, after=self.tests)
                yield from ((kind, files) for files in tasks.values())
        if "source" in formats:
            yield from (("source", files) for files in self._sources())
        overrides = self.stack.spec.release.overrides.get("rpmlint")
        if overrides and {"rpm", "source"} & set(formats):
            filters = task("rpmlint filters", _text_files)(
                cache=self.services.cache,
                name=f"{common_name(self.stack)}.rpmlintrc",
                text=rpmlint_filters(overrides),
            )
            yield "rpmlintrc", filters

    def _sources(self) -> Iterator[Task[list[Path]]]:
        stack, cache, roots = self.stack, self.services.cache, self.services.roots
        packager = self._packager("source")
        sources = task("bundle sources", source_bundles, downloads=packager.sandboxes.downloads)(
            cache=cache,
            roots=roots,
            stack=stack,
            built=[build.output for node, build in self.builds if not node.target],
            targets=stack.code_targets(self.request.targets),
        )
        yield task("pack sources", packager.pack_sources, after=self.tests, shared=True)(
            bundles=sources.output
        )
        native = task("bundle native sources", native_sources)(
            cache=cache, roots=roots, stack=stack, distributed=self._distributed.output
        )
        yield task(
            "pack native sources", packager.pack_native_sources, after=self.tests, shared=True
        )(sources=native.output)
        if "rpm" in self.request.formats and "" in stack.spec.packages:
            recipes = write_snapshot(cache, stack, self.services.toolbox)
            yield task("pack recipes", packager.pack_recipes, after=self.tests)(
                sources=[stack_source(stack, self.request.targets, recipes)]
            )


def _listed(shared: Mapping[str, Bundle]) -> list[Bundle]:
    return list(shared.values())


def _text_files(cache: ResultCache, name: str, text: str) -> list[Path]:
    return [cache.text_file(name, text)]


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
    services: Services,
    stack: LockedStack,
    request: ReleaseRequest,
    *,
    gpus: Collection[str] = (),
    delay: int = 0,
) -> Iterator[ReleaseGraph]:
    with services.cache.scratch() as compiled:
        yield ReleaseGraph(services, stack, request, CompilerCaches(compiled), gpus, delay)
