"""The device code that a file has for some targets, as the runtime would find it."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from rocsmith.formats import code_objects, offload
from rocsmith.formats.code_objects import SPIRV, Code, code_named
from rocsmith.formats.offload import OffloadBundle
from rocsmith.hashing import sha256
from rocsmith.slim.code_files import header_of
from rocsmith.slim.fat_binaries import FatBinary
from rocsmith.spec.targets import Target


def digests(
    file: Path, targets: Sequence[Target], processors: Mapping[int, str]
) -> list[tuple[int, str, str]]:
    """Return (bundle number, name, hash) for each code object that serves the targets.

    This checks the result of slimming, so it deliberately does not use a Selection.
    """

    def serves(code: Code | None) -> bool:
        return bool(code and (code.name == SPIRV or any(map(code.is_for, targets))))

    def of_bundles(bundles: Sequence[OffloadBundle]) -> Iterator[tuple[int, str, str]]:
        for number, bundle in enumerate(bundles):
            real = (entry for entry in bundle.entries if not entry.is_placeholder)
            wanted = [entry for entry in real if serves(code_named(entry.name))]
            for entry, blocks in bundle.contents(wanted):
                hashed = hashlib.sha256()
                for block in blocks:
                    hashed.update(block)
                yield number, entry.name, hashed.hexdigest()

    if code := code_objects.of_elf(header := header_of(file), processors):
        return [(0, str(code), sha256(file))] if serves(code) else []
    with file.open("rb") as opened:
        if offload.EITHER.match(header):
            return sorted(of_bundles([OffloadBundle.at(opened, 0, file.stat().st_size)]))
        return sorted(of_bundles(FatBinary(opened).registered))
