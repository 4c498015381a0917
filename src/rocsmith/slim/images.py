"""Slimming an image layer by layer, so that no layer keeps the bytes that are removed."""

import copy
import json
import os
import shutil
import tarfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from rocsmith import progress
from rocsmith.compression import suffix_of
from rocsmith.formats import sparse
from rocsmith.formats.archives import BLOCK, reading, tar_stream, unpack_image_layer
from rocsmith.formats.sections import DamagedFileError
from rocsmith.formats.tars import Tar
from rocsmith.hashing import sha256
from rocsmith.packaging.images.oci import write_archive
from rocsmith.slim import code_files, data_files
from rocsmith.slim.compressors import Compressors
from rocsmith.slim.plan import Cuts
from rocsmith.slim.selection import NotUnderstoodError, Selection
from rocsmith.subjects.images import ImageParts


@dataclass(frozen=True)
class _Placed:
    """Where one member of a layer landed."""

    path: str
    inode: int = 0
    held: Path | None = None
    """For a regular file, a hard link that survives if a later layer replaces or deletes it."""


class Layers:
    """An image's layers, unpacked into `root`, with the origin of each file."""

    def __init__(self, files: Sequence[Path], root: Path, scratch: Path) -> None:
        self._files, self._root, self._scratch = files, root, scratch
        self._placed: list[dict[int, _Placed]] = []
        self._origins: dict[int, tarfile.TarInfo] = {}
        for file in files:
            self._placed.append({})
            unpack_image_layer(file, root, self._note)

    def _note(self, member: tarfile.TarInfo, place: Path) -> None:
        placed = _Placed(str(place.relative_to(self._root)))
        if (member.isfile() or member.islnk()) and not place.is_symlink():
            inode = place.stat().st_ino
            placed = _Placed(placed.path, inode, self._scratch / str(inode))
            if self._origins.setdefault(inode, member) is member:
                os.link(place, self._scratch / str(inode))
        self._placed[-1][member.offset] = placed

    def slimmed(self, cuts: Cuts, selection: Selection) -> list[Path | None]:
        """Return each layer as a new plain tar, or None if it does not change."""

        def is_dropped(placed: _Placed) -> bool:
            now = cuts.entries.get(placed.path)
            if placed.held and not (now and now.st_ino == placed.inode):
                return placed.path in cuts.removed or _is_for_others(placed, selection)
            return placed.path in cuts.removed

        dropped = {
            placed for layer in self._placed for placed in layer.values() if is_dropped(placed)
        }
        touched = {placed.inode for placed in dropped if placed.held}
        touched |= {cuts.entries[path].st_ino for path in cuts.rewritten}
        return [
            self._rewrite(number, cuts, dropped, touched)
            if any(placed in dropped or placed.inode in touched for placed in layer.values())
            else None
            for number, layer in enumerate(self._placed)
        ]

    def _rewrite(self, number: int, cuts: Cuts, dropped: set[_Placed], touched: set[int]) -> Path:
        out, carriers = self._scratch / f"layer-{number}", dict[int, str]()
        with (
            progress.step(f"Write layer {number + 1}"),
            reading(self._files[number]) as file,
            tar_stream(file) as old,
            tarfile.TarFile(out, "w", format=tarfile.PAX_FORMAT, copybufsize=BLOCK) as new,
        ):
            for member in old:
                placed = self._placed[number].get(member.offset)
                if placed in dropped:
                    continue
                if placed and placed.held and member.issparse() and placed.inode not in touched:
                    sparse.add_to_tar(new, _plain(member), placed.held, self._scratch)
                    continue
                if not (placed and placed.held and placed.inode in touched):
                    new.addfile(_plain(member), old.extractfile(member) if member.isreg() else None)
                    continue
                # Among hard links, the first name that stays carries the content.
                info = _plain(self._origins[placed.inode])
                info.name = member.name
                if carrier := carriers.get(placed.inode):
                    info.type, info.linkname, info.size = tarfile.LNKTYPE, carrier, 0
                    new.addfile(info)
                    continue
                is_live = (now := cuts.entries.get(placed.path)) and now.st_ino == placed.inode
                content = cuts.rewritten.get(placed.path, placed.held) if is_live else placed.held
                carriers[placed.inode], info.size = member.name, content.stat().st_size
                with content.open("rb") as data:
                    new.addfile(info, data)
        return out


def _is_for_others(placed: _Placed, selection: Selection) -> bool:
    """Whether to drop a file that a later layer hides: any sign of another target suffices."""
    assert placed.held
    with suppress(DamagedFileError, NotUnderstoodError):
        codes = code_files.codes_in(placed.held, selection) or ()
        if any(selection.drops(code.name) for code in codes):
            return True
    return data_files.of_other(placed.path, placed.held, selection) != code_files.Fate()


def _plain(member: tarfile.TarInfo) -> tarfile.TarInfo:
    """Copy a member without the extended headers that tarfile would prefer to its fields."""
    info, derived = copy.copy(member), ("path", "linkpath", "size", "GNU.sparse.")
    info.pax_headers = {k: v for k, v in member.pax_headers.items() if not k.startswith(derived)}
    info.type = tarfile.REGTYPE if member.isreg() else member.type
    return info


def write(
    parts: ImageParts,
    tags: Sequence[str],
    slimmed: Sequence[Path | None],
    compressors: Compressors,
    out: Path,
) -> None:
    """Write an image archive. A layer that has changed is compressed if it was before."""
    config = parts.config.read_bytes()
    content, layers = json.loads(config), list(parts.layers)
    for number, tar in enumerate(slimmed):
        if not tar:
            continue
        content["rootfs"]["diff_ids"][number] = f"sha256:{sha256(tar)}"
        layers[number] = compressed_like(layers[number], tar, compressors)
    if any(slimmed):
        config = json.dumps(content, separators=(",", ":")).encode()
    with out.open("wb") as file, Tar(file, 0) as archive:
        write_archive(archive, config, tags, [(sha256(layer), layer) for layer in layers])


def compressed_like(original: Path, tar: Path, compressors: Compressors) -> Path:
    """Compress a tar like the original. xz and bzip2 become gzip, which every engine reads."""
    if not (suffix := suffix_of(original)):
        return tar
    with progress.step(f"Compress {tar.name}"):
        return compressors.compress([tar], suffix if suffix == ".zst" else ".gz")[0]


def write_root(original: Path, slimmed: Path | None, compressors: Compressors, out: Path) -> None:
    """Write a slimmed tar of a root, which was treated as an image with one layer."""
    shutil.copyfile(compressed_like(original, slimmed, compressors) if slimmed else original, out)
