"""The part of a release's graph that writes package files, in the formats that were asked for."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rocsmith.engine.cache import ResultCache
from rocsmith.engine.tasks import Task, task
from rocsmith.lock.stack import LockedStack
from rocsmith.packaging import wheels
from rocsmith.packaging.bundle import Bundle
from rocsmith.packaging.formats import PACKAGE_FORMATS, Packager
from rocsmith.packaging.python_packages import python_recipes
from rocsmith.packaging.rpm.spec import rpmlint_filters
from rocsmith.packaging.source_packages import source_packages, stack_recipes
from rocsmith.packaging.stack_packages import common_name
from rocsmith.release.bundling import BundleTasks
from rocsmith.release.request import ReleaseRequest
from rocsmith.release.snapshot import write_snapshot
from rocsmith.services import Services
from rocsmith.subjects.installed import BaseRoot

_Earlier = Sequence[Task[object]]


@dataclass(frozen=True, kw_only=True)
class PackageTasks:
    services: Services
    stack: LockedStack
    request: ReleaseRequest
    bundles: BundleTasks

    @functools.cached_property
    def debs(self) -> dict[str, Task[list[Path]]]:
        """The .debs for "common", "development" and each target.

        The tests install these, so they are made first, whatever formats are asked for.
        """
        return self._binaries("deb", after=())

    @functools.cached_property
    def wheels(self) -> dict[str, Task[Path]]:
        """The wheel of each Python recipe, if that format is asked for."""
        if "wheel" not in self.request.formats:
            return {}
        tools = self.services.sandboxes.using(wheels.TOOLS)
        return {
            name: task(
                f"pack wheel {name}", wheels.make_wheel, shared=True, downloads=tools.downloads
            )(
                cache=self.services.cache,
                sandboxes=tools,
                stack=self.stack,
                name=name,
                built=[build.output for node, build in self.bundles.builds if not node.target],
            )
            for name in python_recipes(self.stack.spec)
        }

    def requested(self, tests: _Earlier) -> Iterator[tuple[str, Task[list[Path]]]]:
        """Yield each task that makes artifacts, with their format. All but .debs wait for tests."""
        formats = self.request.formats
        for kind in PACKAGE_FORMATS:
            if kind in formats:
                tasks = self.debs if kind == "deb" else self._binaries(kind, after=tests)
                yield from ((kind, files) for files in tasks.values())
        for name, wheel in self.wheels.items():
            yield "wheel", task(f"list wheel {name}", _alone, after=tests)(file=wheel.output)
        if "source" in formats:
            yield "source", self._sources(after=tests)
            if "rpm" in formats and "" in self.stack.spec.packages:
                yield "source", self._recipes(after=tests)
        overrides = self.stack.spec.release.overrides.get("rpmlint")
        if overrides and {"rpm", "source"} & set(formats):
            filters = task("rpmlint filters", _text_files)(
                cache=self.services.cache,
                name=f"{common_name(self.stack)}.rpmlintrc",
                text=rpmlint_filters(overrides),
            )
            yield "rpmlintrc", filters

    @functools.cached_property
    def _packager(self) -> Packager:
        return Packager(self.services.cache, self.services.sandboxes, BaseRoot.of(self.stack.lock))

    @functools.cached_property
    def parts(self) -> dict[str, Task[list[Bundle]]]:
        common = task("list common", _listed)(shared=self.bundles.common.output)
        return {"common": common, "development": self.bundles.development, **self.bundles.targets}

    def _binaries(self, kind: str, *, after: _Earlier) -> dict[str, Task[list[Path]]]:
        pack, downloads = self._packager.pack, self._packager.downloads(kind)
        return {
            name: task(f"pack {kind} {name}", pack, after=after, shared=True, downloads=downloads)(
                kind=kind, bundles=part.output
            )
            for name, part in self.parts.items()
        }

    def _sources(self, *, after: _Earlier) -> Task[list[Path]]:
        sources = task("bundle sources", source_packages)(
            cache=self.services.cache,
            roots=self.services.roots,
            stack=self.stack,
            built=[build.output for node, build in self.bundles.builds if not node.target],
            targets=self.stack.code_targets(self.request.targets),
            distributed=self.bundles.distributed.output,
        )
        pack, downloads = self._packager.pack_sources, self._packager.downloads("source")
        return task("pack sources", pack, after=after, shared=True, downloads=downloads)(
            sources=sources.output
        )

    def _recipes(self, *, after: _Earlier) -> Task[list[Path]]:
        snapshot = write_snapshot(self.services.cache, self.stack, self.services.toolbox)
        pack, downloads = self._packager.pack_recipes, self._packager.downloads("source")
        return task("pack recipes", pack, after=after, downloads=downloads)(
            recipes=stack_recipes(self.stack, self.request.targets, snapshot)
        )


def _listed(shared: Mapping[str, Bundle]) -> list[Bundle]:
    return list(shared.values())


def _alone(file: Path) -> list[Path]:
    return [file]


def _text_files(cache: ResultCache, name: str, text: str) -> list[Path]:
    return [cache.text_file(name, text)]
