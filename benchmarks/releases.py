import statistics
from collections.abc import Iterator
from itertools import permutations
from pathlib import Path

import yaml

from benchmarks.measuring import TOP, Figure, python, stack, unpack_commit
from rocsmith.lock import model
from rocsmith.spec.project import Project

_RUNS = 5
_CONAN_AS_PLANNER = "4f0d7e9"
"""A commit in which Conan worked out the order and the references of builds."""
_Use = tuple[float, int]
"""Seconds and megabytes."""


def nothing_changed() -> Iterator[Figure]:
    with stack().services.cache.scratch() as scratch:
        release = ("rocsmith", "release", "--out", scratch / "dist")
        python(*release)
        runs = [(python(*release), python("rocsmith", "--version")) for _ in range(_RUNS)]
    yield _medians("the release again", "starting rocsmith", runs)


def one_more_target() -> Iterator[Figure]:
    """Add a target to a release of another, in both orders, as the two are not the same work.

    gfx1102 is sold with one compute-unit count and gfx1101 with four, and each is precompiled for.
    """
    orders = [_adding(*order) for order in permutations(("gfx1102", "gfx1101"))]
    yield from orders
    added = statistics.mean(figure.seconds for figure in orders)
    first = statistics.mean(figure.baseline_seconds for figure in orders)
    yield Figure("adding either", added, "the first", first)


def _adding(first: str, second: str) -> Figure:
    """Release one target and then both. The home starts empty, so the first release downloads."""
    with stack().services.cache.scratch() as scratch:
        home = {"ROCSMITH_HOME": str(scratch / "home")}
        release = ("rocsmith", "release", "--out", scratch / "dist", "--gfx")
        cold, peak = python(*release, first, env=home)
        added, other_peak = python(*release, f"{first},{second}", env=home)
    return Figure(f"adding {second}", added, first, cold, megabytes=max(peak, other_peak))


def planning() -> Iterator[Figure]:
    """Plan 60 recipes for 20 targets with an empty home, in turns with an earlier rocsmith."""
    with stack().services.cache.scratch() as scratch, stack().services.cache.scratch() as old:
        unpack_commit(_CONAN_AS_PLANNER, old)
        # The earlier commit's project serves both sides, as each can read it.
        gfx = _write_stack(old, recipes=60, targets=20)

        def plan(source: Path, run: int) -> _Use:
            home = scratch / f"home-{source.name}-{run}"
            variables = {"ROCSMITH_HOME": str(home), "PYTHONPATH": str(source / "src")}
            return python("rocsmith", "plan", "--gfx", gfx, cwd=old, env=variables)

        # The first round only has Python compile each side's modules.
        runs = [(plan(TOP, run), plan(old, run)) for run in range(_RUNS + 1)][1:]
    yield _medians("60 recipes for 20 targets", f"commit {_CONAN_AS_PLANNER}", runs)


def _medians(work: str, baseline: str, runs: list[tuple[_Use, _Use]]) -> Figure:
    ours, other = (statistics.median(run[side][0] for run in runs) for side in (0, 1))
    return Figure(work, ours, baseline, other, max(run[0][1] for run in runs))


def _write_stack(folder: Path, *, recipes: int, targets: int) -> str:
    """Give a project a tree of recipes that build per target. Return a list of targets."""
    names = [f"part-{number}" for number in range(recipes)]
    for number, name in enumerate(names):
        recipe = {"name": name, "version": "1", "license": "MIT", "source": {}}
        recipe |= {"build": {"script": "true", "per_target": True}, "files": {"target": ["usr"]}}
        (folder / "recipes" / name).mkdir()
        text = yaml.safe_dump(recipe | {"requires": [names[number // 2]] if number else []})
        (folder / "recipes" / name / "recipe.yaml").write_text(text)
    file, lock = folder / "recipes/stacks/rocm-7.2.yaml", folder / model.lock_name("rocm-7.2")
    data = yaml.safe_load(file.read_text())
    data["release"] |= {"recipes": names, "image": None, "images": []}
    file.write_text(yaml.safe_dump(data))
    locked = model.read(lock)
    roots = {name: locked.roots[name] for name in data["roots"]}
    changes = {"roots": roots, "recipes": {}, "files": {}, "wheels": {}}
    lock.write_text(locked.model_copy(update=changes).text())
    return ",".join(list(Project(folder).targets.processors)[:targets])
