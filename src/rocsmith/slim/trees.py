"""Slimming the trees and the base of a release's image, in the cache."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rocsmith.engine.cache import ResultCache
from rocsmith.errors import BuildError
from rocsmith.formats.tree import share
from rocsmith.slim import folders
from rocsmith.slim.compressors import Compressors
from rocsmith.slim.images import Layers
from rocsmith.slim.machine_code import digests
from rocsmith.slim.plan import Cuts, cuts_in
from rocsmith.slim.selection import Selection
from rocsmith.spec.targets import Target, Targets
from rocsmith.subjects.sandboxes import Sandboxes


@dataclass(frozen=True)
class Trimmer:
    cache: ResultCache
    sandboxes: Sandboxes
    selection: Selection
    targets: Sequence[Target]

    @classmethod
    def of(
        cls, cache: ResultCache, sandboxes: Sandboxes, table: Targets, names: Sequence[str]
    ) -> "Trimmer":
        targets = [table.named(name) for name in sorted(names)]
        return cls(cache, sandboxes.using("compressors"), Selection.of(table, targets), targets)

    def tree(self, tree: Path) -> Path:
        return self.cache.result("trees", _slim_tree, self, tree)

    def tar(self, tar: Path) -> Path:
        return self.cache.result("bases", _slim_tar, self, tar) / tar.name

    def cuts(self, tree: Path, scratch: Path) -> Cuts:
        """Work out how to slim a tree, and check that the targets' device code is unchanged."""
        cuts = cuts_in(tree, self.selection, Compressors(self.sandboxes.roots), scratch)
        targets, processors = self.targets, self.selection.processors
        for path, content in cuts.rewritten.items():
            if digests(tree / path, targets, processors) != digests(content, targets, processors):
                raise BuildError(f"Trimming changed the device code of /{path}.")
        return cuts


def _slim_tree(folder: Path, trimmer: Trimmer, tree: Path) -> None:
    with trimmer.cache.scratch() as scratch:
        folders.write_shared(trimmer.cuts(tree, scratch), folder)


def _slim_tar(folder: Path, trimmer: Trimmer, tar: Path) -> None:
    cache = trimmer.cache
    with cache.scratch() as root, cache.scratch() as held, cache.scratch() as scratch:
        layers = Layers([tar], root, held)
        (slimmed,) = layers.slimmed(trimmer.cuts(root, scratch), trimmer.selection)
        share(slimmed or tar, folder / tar.name)
