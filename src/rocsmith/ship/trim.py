"""Dropping other targets' code from the fat binaries of a bundle."""

import mmap
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rocsmith import progress
from rocsmith.cache.results import ResultCache
from rocsmith.formats import code_objects, elf
from rocsmith.formats.tree import is_regular, lay, walk
from rocsmith.roots.sandboxes import Sandboxes
from rocsmith.ship.bundle import Bundle
from rocsmith.spec.targets import Target


def trimmed(
    cache: ResultCache, sandboxes: Sandboxes, bundle: Bundle, targets: Sequence[Target]
) -> Bundle:
    """Each offload bundle stays at its place, with zeros after it, so no address changes."""
    tree = cache.result(
        "trees", _trim_tree, cache, sandboxes, bundle.tree, sorted(targets, key=str)
    )
    return replace(bundle, tree=tree, key=tree.name)


def _trim_tree(
    folder: Path, cache: ResultCache, sandboxes: Sandboxes, tree: Path, targets: Sequence[Target]
) -> None:
    lay(tree, folder)
    for path in (p for p in list(walk(folder)) if is_regular(p) and elf.is_host_binary(p)):
        if elf.extent(path, ".hip_fatbin")[1]:
            path.unlink()
            shutil.copy(tree / path.relative_to(folder), path)
            with progress.step(f"Trim {path.name}"):
                _trim(cache, sandboxes, path, targets)


def _trim(cache: ResultCache, sandboxes: Sandboxes, path: Path, targets: Sequence[Target]) -> None:
    start, end = elf.extent(path, ".hip_fatbin")
    with path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as data, cache.scratch() as work:
        # The locked zstd, as the bytes that another gives may differ.
        sandbox = sandboxes.tool("packaging").bind(work, "/job", writable=True)
        for first, last in list(code_objects.extents(data, start, end)):
            old = data[first:last]
            whole = code_objects.expanded(old)
            new = code_objects.only(
                whole,
                lambda code: code.name == code_objects.SPIRV or any(map(code.is_for, targets)),
            )
            if whole is not old:
                (work / "bundle").write_bytes(new)
                command = ["zstd", "-qf", "-9", "--long=27", "--single-thread", "/job/bundle"]
                sandbox.run(command).check("Compressing a bundle")
                new = code_objects.compressed_like(old, new, (work / "bundle.zst").read_bytes())
            if len(new) < len(old):
                data[first:last] = new.ljust(len(old), b"\0")
