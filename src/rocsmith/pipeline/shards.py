"""A release in parts, one for each target, for CI jobs that share no disk."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from rocsmith.build.inputs import Inputs
from rocsmith.errors import BuildError, UsageError
from rocsmith.pipeline import manifest
from rocsmith.pipeline.delivery import Made
from rocsmith.pipeline.manifest import Manifest
from rocsmith.pipeline.order import Order
from rocsmith.pipeline.records import described
from rocsmith.pipeline.release import Release, release, run_tests
from rocsmith.pipeline.snapshot import revived, snapshot_in, write_snapshot
from rocsmith.roots.machine import Machine
from rocsmith.roots.shelf import Shard

RESULT = "result"
_SHARED = ("rocsmith", "stack", "lock", "workloads", "formats", "images", "trim")


@contextmanager
def shard(inputs: Inputs, order: Order) -> Iterator[Release]:
    """Build and test some targets. The files are what `merge` needs of them, and no packages."""
    machine = inputs.machine
    with machine.scratch() as folder:
        shelf = Shard(destination=folder)
        with_shelf = replace(machine, shelves=(*machine.shelves, shelf))
        result, _ = run_tests(replace(inputs, machine=with_shelf), order)
        if result.status != "pass":
            yield Release(result)
            return
        files = [Made.of(machine, "recipes", write_snapshot(inputs))]
        files += (Made.of(machine, RESULT, path) for path in sorted(shelf.written))
        listed = described(inputs, order, [each.artifact for each in files])
        files.append(
            Made.of(machine, "manifest", machine.cached_text(manifest.NAME, listed.text()))
        )
        yield Release(result, tuple(files))


def merge(machine: Machine, folders: Sequence[Path]) -> Release:
    """Shards or whole releases. What they have built, precompiled and tested is not done again."""
    parts = {folder: manifest.read_sound(folder) for folder in folders}
    _check_alike(parts)
    results = [
        f / a.path for f, part in parts.items() for a in part.artifacts if a.format == RESULT
    ]
    machine = replace(machine, shelves=(Shard(results), *machine.shelves))
    first = parts[folders[0]]
    targets = sorted({target for part in parts.values() for target in part.targets})
    asked = first.model_copy(update={"targets": targets})
    recipes = folders[0] / snapshot_in(folders[0], first).path
    with revived(machine, recipes, asked) as (inputs, order):
        merged = release(inputs, order)
    made = {each.artifact.path: each.artifact for each in merged.files}
    for folder, part in parts.items():
        for each in (each for each in part.artifacts if each.format in {"deb", "rpm", "arch"}):
            if made.get(each.path, each) != each:
                fix = f"`rocsmith verify {folder} --rebuild` names the files that differ."
                raise BuildError(f"{each.path} comes out otherwise than in {folder}.", fix=fix)
    return merged


def _check_alike(parts: dict[Path, Manifest]) -> None:
    (first, model), *others = parts.items()
    recipes = snapshot_in(first, model)
    for folder, part in others:
        differing = [key for key in _SHARED if getattr(part, key) != getattr(model, key)]
        if differing or snapshot_in(folder, part) != recipes:
            what = ", ".join(differing) or "recipes"
            fix = "Make each from the same commit, with the same options but for --gfx."
            raise UsageError(f"{first} and {folder} differ in their {what}.", fix=fix)
    if model.rocsmith != manifest.builder():
        message = f"{first} is from rocsmith {model.rocsmith}, and this is {manifest.builder()}."
        raise UsageError(message, fix="Merge with the rocsmith that made the shards.")
