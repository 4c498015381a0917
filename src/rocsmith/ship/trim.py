"""Dropping other targets' code from the fat binaries of a bundle."""

import mmap
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rocsmith import progress
from rocsmith.cache import code_digest, digest
from rocsmith.formats import code_objects, elf
from rocsmith.formats.tree import is_regular, lay, walk
from rocsmith.roots.machine import Machine
from rocsmith.ship.bundle import Bundle
from rocsmith.spec.targets import Target


def trimmed(machine: Machine, bundle: Bundle, targets: Sequence[Target]) -> Bundle:
    """Each offload bundle stays at its place, with zeros after it, so no address changes."""

    def make(folder: Path) -> None:
        lay(bundle.tree, folder)
        for path in (p for p in list(walk(folder)) if is_regular(p) and elf.is_host_binary(p)):
            if elf.extent(path, ".hip_fatbin")[1]:
                path.unlink()
                shutil.copy(bundle.tree / path.relative_to(folder), path)
                with progress.step(f"Trim {path.name}"):
                    _trim(machine, path, targets)

    kept = sorted({(target.name, target.processor.generic or "") for target in targets})
    tools = machine.toolbox.root_digest("packaging")
    key = digest(bundle.key, kept, tools, code_digest("ship/trim.py", "formats/code_objects.py"))
    return replace(bundle, tree=machine.cached("trees", key, make), key=key)


def _trim(machine: Machine, path: Path, targets: Sequence[Target]) -> None:
    start, end = elf.extent(path, ".hip_fatbin")
    with path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as data, machine.scratch() as work:
        # The locked zstd, as the bytes that another gives may differ.
        sandbox = machine.tool("packaging").bind(work, "/job", writable=True)
        for first, last in list(code_objects.extents(data, start, end)):
            old = data[first:last]
            whole = code_objects.expanded(old)
            new = code_objects.only(whole, lambda code: any(map(code.is_for, targets)))
            if whole is not old:
                (work / "bundle").write_bytes(new)
                command = ["zstd", "-qf", "-9", "--long=27", "--single-thread", "/job/bundle"]
                sandbox.run(command).check("Compressing a bundle")
                new = code_objects.compressed_like(old, new, (work / "bundle.zst").read_bytes())
            if len(new) < len(old):
                data[first:last] = new.ljust(len(old), b"\0")
