"""A release in parts, one for each target, for CI jobs that share no disk."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rocsmith.engine.remotes import ShardFiles
from rocsmith.engine.tasks import run_here
from rocsmith.errors import BuildError, UsageError
from rocsmith.lock.stack import LockedStack
from rocsmith.packaging.formats import PACKAGE_FORMATS
from rocsmith.release import manifest
from rocsmith.release.graph import release_graph
from rocsmith.release.making import ReleaseFiles, own_gpus, release_here, result_of
from rocsmith.release.manifest import Manifest
from rocsmith.release.records import described
from rocsmith.release.request import ReleaseRequest
from rocsmith.release.snapshot import restored, snapshot_in, write_snapshot
from rocsmith.results.delivery import OutputFile
from rocsmith.services import Services

RESULT = "result"
_SHARED = ("rocsmith", "stack", "lock", "workloads", "formats", "images", "trim")


@contextmanager
def shard(
    services: Services, stack: LockedStack, request: ReleaseRequest
) -> Iterator[ReleaseFiles]:
    """Run the graph up to its tests. The files are the results that `merge` needs."""
    cache, gpus = services.cache, own_gpus(request)
    with cache.scratch() as folder:
        kept = ShardFiles(destination=folder)
        with release_graph(
            services.with_remotes(*cache.remotes, kept), stack, request, gpus=gpus
        ) as graph:
            result = result_of(graph, run_here(graph.tests, services.pool.jobs))
        if result.status != "pass":
            yield ReleaseFiles(result)
            return
        files = [OutputFile.of(cache, "recipes", write_snapshot(cache, stack, services.toolbox))]
        files += (OutputFile.of(cache, RESULT, path) for path in sorted(kept.written))
        listed = described(stack, request, [file.artifact for file in files])
        files.append(
            OutputFile.of(cache, "manifest", cache.text_file(manifest.NAME, listed.text()))
        )
        yield ReleaseFiles(result, files)


def merge(services: Services, folders: Sequence[Path]) -> ReleaseFiles:
    """Join shards or whole releases. The builds and tests that shards carry are not done again."""
    parts = {folder: manifest.read_sound(folder) for folder in folders}
    _check_alike(parts)
    results = [
        folder / artifact.path
        for folder, part in parts.items()
        for artifact in part.artifacts
        if artifact.format == RESULT
    ]
    services = services.with_remotes(ShardFiles(results), *services.cache.remotes)
    first = parts[folders[0]]
    targets = sorted({target for part in parts.values() for target in part.targets})
    asked = first.model_copy(update={"targets": targets})
    recipes = folders[0] / snapshot_in(folders[0], first).path
    with restored(services, recipes, asked) as (own, stack, request):
        merged = release_here(own, stack, request)
    made = {file.artifact.path: file.artifact for file in merged.files}
    for folder, part in parts.items():
        for artifact in part.artifacts:
            if artifact.format in PACKAGE_FORMATS and made.get(artifact.path, artifact) != artifact:
                fix = f"`rocsmith verify {folder} --rebuild` names the files that differ."
                raise BuildError(f"{artifact.path} differs from the one in {folder}.", fix=fix)
    return merged


def _check_alike(parts: dict[Path, Manifest]) -> None:
    """Refuse shards that differ in anything but their targets."""
    (first, model), *others = parts.items()
    recipes = snapshot_in(first, model)
    for folder, part in others:
        differing = [key for key in _SHARED if getattr(part, key) != getattr(model, key)]
        if differing or snapshot_in(folder, part) != recipes:
            what = ", ".join(differing) or "recipes"
            fix = "Make each from the same commit, with the same options but for --gfx."
            raise UsageError(f"{first} and {folder} differ in their {what}.", fix=fix)
    manifest.require_same_builder(first, model, "Merge with the rocsmith that made the shards.")
