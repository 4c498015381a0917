"""Rewriting offload bundles without the entries of other targets."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rocsmith.formats import offload
from rocsmith.formats.offload import BundleEntry, OffloadBundle, Span
from rocsmith.slim.compressors import Compressors
from rocsmith.slim.selection import NotUnderstoodError, Selection

_SUFFIXES = {offload.ZLIB: ".zz", offload.ZSTD: ".zst"}


@dataclass(frozen=True)
class Piece:
    """Bytes to be written: `header`, followed by a range of `file`."""

    file: Path
    start: int
    length: int
    header: bytes = b""

    @property
    def size(self) -> int:
        return len(self.header) + self.length

    def blocks(self) -> Iterator[bytes]:
        yield self.header
        with self.file.open("rb") as file:
            yield from offload.blocks(Span(file, self.start, self.start + self.length), self.length)


def require_padding(bundle: OffloadBundle, limit: int) -> None:
    """Refuse anything but zeros between a bundle and `limit`, as a rewrite would lose it."""
    end = bundle.start + bundle.size
    if any(
        block.strip(b"\0") for block in offload.blocks(Span(bundle.file, end, limit), limit - end)
    ):
        raise NotUnderstoodError("has unknown data beside its offload bundles")


def slimmed(
    path: Path,
    bundles: Sequence[OffloadBundle],
    selection: Selection,
    compressors: Compressors,
    scratch: Path,
) -> list[Piece]:
    """Return a file's bundles without other targets, each compressed the way it was.

    A bundle that would grow is returned unchanged.
    """
    pieces = [Piece(path, bundle.start, bundle.size) for bundle in bundles]
    changed = [
        n for n, bundle in enumerate(bundles) if any(map(selection.drops_entry, bundle.entries))
    ]

    def expand(index: int) -> tuple[int, bytes]:
        kept = [entry for entry in bundles[index].entries if not selection.drops_entry(entry)]
        return _write(bundles[index], kept, scratch / str(index))

    written = dict(zip(changed, compressors.roots.pool.map(expand, changed), strict=True))
    made = {index: Piece(scratch / str(index), 0, size) for index, (size, _) in written.items()}
    for method, suffix in _SUFFIXES.items():
        ways = {n: c for n in changed if (c := bundles[n].compression) and c.method == method}
        files = compressors.compress([made[index].file for index in ways], suffix)
        for (index, way), file in zip(ways.items(), files, strict=True):
            size = file.stat().st_size
            made[index] = Piece(file, 0, size, way.header(size, *written[index]))
    return [
        min(old, made.get(n, old), key=lambda piece: piece.size) for n, old in enumerate(pieces)
    ]


def _write(bundle: OffloadBundle, kept: list[BundleEntry], path: Path) -> tuple[int, bytes]:
    """Write a plain bundle. Return its size and its MD5."""
    end, placed = len(offload.table_of(tuple(kept))), {}
    for entry in sorted(kept, key=lambda entry: entry.offset):
        padding = -end % offload.ALIGNMENT if entry.size else 0
        placed[entry] = replace(entry, offset=end + padding)
        end = placed[entry].offset + entry.size
    hashed = hashlib.md5(usedforsecurity=False)
    with path.open("wb") as file:

        def put(data: bytes) -> None:
            file.write(data)
            hashed.update(data)

        put(offload.table_of(tuple(placed[entry] for entry in kept)))
        for entry, blocks in bundle.contents(list(placed)):
            put(bytes(placed[entry].offset - file.tell()))
            for block in blocks:
                put(block)
    return end, hashed.digest()
