"""Rewriting offload bundles without the entries of other targets."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from rocsmith.formats import offload
from rocsmith.formats.offload import BundleEntry, OffloadBundle, Span
from rocsmith.slim.compressors import Compressors
from rocsmith.slim.selection import NotUnderstoodError, Selection

_SUFFIXES = {offload.ZLIB: ".zz", offload.ZSTD: ".zst"}
_PLACEHOLDER_ALIGNMENT = 8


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
    *,
    leaves_placeholders: bool,
) -> list[Piece]:
    """Return a file's bundles without other targets, each compressed the way it was.

    A bundle that would grow is returned unchanged.
    """
    pieces = [Piece(path, bundle.start, bundle.size) for bundle in bundles]
    changed = [
        n for n, bundle in enumerate(bundles) if any(map(selection.drops_entry, bundle.entries))
    ]

    def expand(index: int) -> tuple[int, bytes]:
        entries = bundles[index].entries
        gone = {
            entry: selection.placeholder_for(entry) if leaves_placeholders else b""
            for entry in filter(selection.drops_entry, entries)
        }
        return _write(bundles[index], gone, scratch / str(index))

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


def _write(
    bundle: OffloadBundle, gone: Mapping[BundleEntry, bytes], path: Path
) -> tuple[int, bytes]:
    """Write a plain bundle, and return its size and its MD5.

    `gone` has the bytes that replace each dropped entry. With none, the entry is left out.
    """
    listed = [entry for entry in bundle.entries if gone.get(entry) != b""]
    replaced = [entry for entry in listed if entry in gone]
    kept = sorted((entry for entry in listed if entry not in gone), key=lambda entry: entry.offset)
    end, placed = len(offload.table_of(tuple(listed))), {}
    for entry in (*replaced, *kept):
        new = replace(entry, size=len(gone[entry])) if entry in gone else entry
        alignment = offload.ALIGNMENT if new.has_content else _PLACEHOLDER_ALIGNMENT
        placed[entry] = replace(new, offset=end + (-end % alignment if new.size else 0))
        end = placed[entry].offset + new.size
    hashed = hashlib.md5(usedforsecurity=False)
    with path.open("wb") as file:

        def put(data: bytes) -> None:
            file.write(data)
            hashed.update(data)

        put(offload.table_of(tuple(placed[entry] for entry in listed)))
        stand_ins = ((entry, iter([gone[entry]])) for entry in replaced)
        for entry, blocks in chain(stand_ins, bundle.contents(kept)):
            put(bytes(placed[entry].offset - file.tell()))
            for block in blocks:
                put(block)
    return end, hashed.digest()
