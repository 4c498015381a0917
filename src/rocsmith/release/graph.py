"""The one description of a release: its tasks, and the values that flow between them.

build -> common bundle -> precompile -> target bundle -> .deb -> test -> hardware test
build -> wheel; wheel, test -> wheel test
all tests -> other packages, images -> image tests -> records

The tasks that make bundles are in `bundling`, and those that make package files in `packing`.
"""

import functools
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from rocsmith.build.plan import BuildNode
from rocsmith.build.tasks import Builder
from rocsmith.device.testbed import Testbeds
from rocsmith.engine.cache import ResultCache
from rocsmith.engine.tasks import Task, outputs, task
from rocsmith.lock.stack import LockedStack
from rocsmith.packaging.deb import shlibdeps
from rocsmith.packaging.images.oci import ImagePlan, write_image
from rocsmith.packaging.stack_packages import StackBundles, StagedPart
from rocsmith.release import testing
from rocsmith.release.bundling import BundleTasks
from rocsmith.release.image_tests import check_image
from rocsmith.release.images import plan_image
from rocsmith.release.installing import Installation
from rocsmith.release.packing import PackageTasks
from rocsmith.release.precompiling import CompilerCaches
from rocsmith.release.records import records
from rocsmith.release.request import ReleaseRequest
from rocsmith.release.testing import Scope, TargetTests
from rocsmith.release.wheel_tests import WheelTests, check_wheel
from rocsmith.results.delivery import OutputFile
from rocsmith.results.result import TestResults
from rocsmith.results.sections import FinishedBuild
from rocsmith.services import Services
from rocsmith.spec.targets import Target, one_of_each
from rocsmith.subjects.installed import BaseRoot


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

    @property
    def databases(self) -> dict[str, list[Task[StagedPart]]]:
        """The kernel databases of each target."""
        return self._bundles.databases

    @property
    def packaged(self) -> Task[StackBundles]:
        return self._bundles.packaged

    def installation(self, names: Sequence[str], *, with_added: bool = True) -> Task[Installation]:
        """Return the task that says how to install the packages of some targets."""
        extends, parts = self.stack.spec.release.extends, self._parts_for(names)
        downloads = self.stack.lock.packages_of(extends.root) if extends else ()
        title = f"installation {' '.join(names)}{'' if with_added else ' of the base'}"
        return task(title, Installation.of, downloads=downloads)(
            stack=self.stack,
            bundles=[self._packages.parts[name].output for name in parts],
            debs=[self._packages.debs[name].output for name in parts],
            with_added=with_added,
        )

    @functools.cached_property
    def tests(self) -> list[Task[TestResults]]:
        """The tests of the installed packages: with no GPU, and then with one."""
        targets = self.request.targets if self._has_packages else ()
        scopes = self._scopes
        virtual = {target: [self._test(target, scope) for scope in scopes] for target in targets}
        real = [
            task(
                f"hardware {target.name}",
                testing.on_hardware,
                after=virtual[target],
                shared=True,
                gpu=target.name,
            )(
                testbeds=self._testbeds,
                what=self.installation([target.name]).output,
                tests=self._planned_tests[target].output,
                required=target.name in self.request.hardware,
            )
            for target in one_of_each(targets)
            if target.name in self.gpus
        ]
        by_scope = zip(*virtual.values(), strict=True)
        of_wheels = (
            self._wheel_test(name, target, after=virtual[target])
            for target in targets
            for name in self._packages.wheels
        )
        return [*(test for tests in by_scope for test in tests), *of_wheels, *real]

    @functools.cached_property
    def image_plans(self) -> dict[str, Task[ImagePlan]]:
        return {name: self._image_plan(name) for name in self.request.images}

    @functools.cached_property
    def image_tests(self) -> list[Task[TestResults]]:
        return [self._image_test(name) for name in self.request.images]

    @functools.cached_property
    def files(self) -> Task[list[OutputFile]]:
        """Every artifact. The task has no value unless all tests have passed."""
        cache, sandboxes = self.services.cache, self.services.sandboxes.using()
        packages = list(self._packages.requested(self.tests)) if self._has_packages else []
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
            wheels=task("list wheels", _by_name)(
                names=list(self._packages.wheels), files=outputs(self._packages.wheels.values())
            ).output,
            files=listed.output,
        )

    @property
    def _has_packages(self) -> bool:
        return self.request.needs_the_stack(self.stack.spec)

    @functools.cached_property
    def _bundles(self) -> BundleTasks:
        return BundleTasks(
            services=self.services,
            stack=self.stack,
            request=self.request,
            compiled=self.compiled,
            builds=self.builds,
        )

    @functools.cached_property
    def _packages(self) -> PackageTasks:
        return PackageTasks(
            services=self.services, stack=self.stack, request=self.request, bundles=self._bundles
        )

    @property
    def _testbeds(self) -> Testbeds:
        return self.services.testbeds.using("device", "llvm")

    @property
    def _scopes(self) -> list[Scope]:
        """A base is tested apart from what is added to it, so that an edit repeats none of it."""
        spec = self.stack.spec
        if not (spec.added_packages and "" in spec.packages):
            return ["all"]
        others = (spec.recipes[name] for name in spec.recipes if name not in spec.added_recipes)
        has_tests = any(recipe.tests or recipe.runs_own_suite for recipe in others)
        if has_tests or self.request.workloads or spec.release.executed:
            return ["added", "base"]
        return ["added"]

    def _test(self, target: Target, scope: Scope) -> Task[TestResults]:
        spec, testbeds = self.stack.spec, self._testbeds
        has_tests = any(recipe.tests or recipe.runs_own_suite for recipe in spec.recipes.values())
        runs = has_tests or spec.release.executed or self.request.workloads
        title = f"test {target}{'' if scope == 'all' else f' {scope}'}"
        downloads = testbeds.sandboxes.downloads if runs else ()
        return task(title, testing.without_a_gpu, shared=True, downloads=downloads)(
            testbeds=testbeds,
            compiled=self.compiled,
            what=self.installation([target.name], with_added=scope != "base").output,
            tests=self._plan_tests(target, scope).output,
        )

    def _parts_for(self, targets: Sequence[str]) -> list[str]:
        """Return the keys of the packages that some targets need."""
        codes = (self.stack.spec.served.get(name, name) for name in targets)
        return list(dict.fromkeys(["common", *codes, *targets]))

    def _wheel_test(
        self, name: str, target: Target, *, after: Sequence[Task[TestResults]]
    ) -> Task[TestResults]:
        """A wheel is tested once the packages have passed, so that one fault fails one case."""
        parts, testbeds = self._parts_for([target.name]), self._testbeds
        planned = task(f"plan wheel tests {name} {target}", WheelTests.of)(
            stack=self.stack,
            name=name,
            wheel=self._packages.wheels[name].output,
            target=target,
            built=outputs(self._bundles.builds_for(target.name)),
            bundles=[self._packages.parts[part].output for part in parts],
            debs=[self._packages.debs[part].output for part in parts],
        )
        title, downloads = f"test wheel {name} {target}", testbeds.sandboxes.downloads
        return task(title, check_wheel, after=after, shared=True, downloads=downloads)(
            testbeds=testbeds, tests=planned.output
        )

    @functools.cached_property
    def _planned_tests(self) -> dict[Target, Task[TargetTests]]:
        targets = self.request.targets if self._has_packages else ()
        return {target: self._plan_tests(target, "all") for target in targets}

    def _plan_tests(self, target: Target, scope: Scope) -> Task[TargetTests]:
        return task(f"plan tests {target} {scope}", TargetTests.of)(
            stack=self.stack,
            built=outputs(self._bundles.builds_for(target.name)),
            target=target,
            workloads=self.request.workloads,
            scope=scope,
        )

    def _image_plan(self, name: str) -> Task[ImagePlan]:
        spec, image = self.stack.spec, self.stack.spec.images[name]
        tool_names = [shlibdeps.TOOLS] if image.parts else []
        if self.request.trim or image.trim:
            tool_names.append("compressors")
        tools = self.services.sandboxes.using(*tool_names)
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
        testbeds = self._testbeds
        downloads = testbeds.sandboxes.downloads if has_own_tests else ()
        return task(f"test image {name}", check_image, downloads=downloads)(
            testbeds=testbeds,
            project=self.stack.project,
            plan=self.image_plans[name].output,
            request=self.request,
            planned=outputs(self._planned_tests.values()),
        )


def _by_name(names: Sequence[str], files: Sequence[Path]) -> dict[str, Path]:
    return dict(zip(names, files, strict=True))


def _output_files(
    cache: ResultCache,
    kinds: Sequence[str],
    packages: Sequence[Sequence[Path]],
    images: Sequence[Path],
) -> list[OutputFile]:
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
    """Yield a release's graph. Its tasks must run before the block ends."""
    with services.cache.scratch() as compiled:
        yield ReleaseGraph(
            services, stack, request, CompilerCaches(compiled), gpus=gpus, delay=delay
        )
