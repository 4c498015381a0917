"""Slimming a tree of the cache, for the images of a release."""

from collections.abc import Sequence
from pathlib import Path

from rocsmith.cache.results import ResultCache
from rocsmith.errors import BuildError
from rocsmith.roots.sandboxes import Sandboxes
from rocsmith.slim import folders
from rocsmith.slim.compressors import Compressors
from rocsmith.slim.machine_code import digests
from rocsmith.slim.plan import cuts_in
from rocsmith.slim.selection import Selection
from rocsmith.spec.targets import Target, Targets


def slimmed_tree(
    cache: ResultCache, sandboxes: Sandboxes, tree: Path, table: Targets, targets: Sequence[Target]
) -> Path:
    ordered = [table.named(name) for name in sorted({each.name for each in targets})]
    selection = Selection.of(table, ordered)
    return cache.result("trees", _slim, cache, sandboxes, tree, selection, ordered)


def _slim(
    folder: Path,
    cache: ResultCache,
    sandboxes: Sandboxes,
    tree: Path,
    selection: Selection,
    targets: Sequence[Target],
) -> None:
    with cache.scratch() as scratch:
        cuts = cuts_in(tree, selection, Compressors(sandboxes.roots), scratch)
        folders.write_shared(cuts, folder)
    for path in cuts.rewritten:
        old, new = (digests(top / path, targets, selection.processors) for top in (tree, folder))
        if old != new:
            raise BuildError(f"Trimming changed the device code of /{path}.")
