"""Fetching all that some locks pin, and exporting it as one archive that outlives the mirror."""

import json
import re
import tarfile
from collections.abc import Collection, Iterable
from pathlib import Path

from rocsmith import progress
from rocsmith.atomic import replacing
from rocsmith.errors import MachineError, UsageError
from rocsmith.formats.archives import reading, tar_stream
from rocsmith.formats.tars import Tar
from rocsmith.lock import wheels
from rocsmith.lock.model import Index, Lock
from rocsmith.lock.store import Store

FORMAT = 1
_CONTENTS = "rocsmith-export.json"
_MOST_CONTENTS_BYTES = 1 << 26


def fetch(store: Store, locks: Iterable[Lock]) -> list[Path]:
    """Download what is missing or damaged, and return the path of every file."""
    hashes: set[str] = set()
    for lock in locks:
        lost = {hashed for index in lock.suites.values() for hashed in _replaced(store, index)}
        files = [file for file in lock.downloads() if file.sha256 not in lost]
        store.fetch(files, lock.suites)
        for file in files:
            if file.sha256 not in hashes:
                index = lock.suites.get(file.suite)
                store.verified(file, index.moment if index else None)
        for pinned in lock.upstreams.values():
            store.upstream(pinned)
        for wheel_set in lock.wheels.values():
            wheels.fetch(wheel_set, store)
        hashes |= lock.hashes() - lost
    return [store.folder / hashed for hashed in sorted(hashes)]


def _replaced(store: Store, index: Index) -> set[str]:
    """Download the index of an archive other than Debian's, and return the hashes that it lacks.

    Such an archive keeps no old index, but may keep old packages, which are all that builds need.
    """
    try:
        for file in index.files if index.settings.url else ():
            store.verified(file)
    except MachineError:
        progress.note(
            f"The locked index of {index.release.suite} cannot be downloaded. "
            "Only `rocsmith lock` needs it."
        )
        return {file.sha256 for file in index.files if not store.has(file.sha256)}
    return set()


def write(files: Collection[Path], stack: str, archive: Path) -> None:
    """Write a plain tar with a list of contents, and then each file under its sha256."""
    contents = {"format": FORMAT, "stack": stack, "files": [file.name for file in files]}
    with (
        progress.step(f"Write {archive.name}"),
        replacing(archive) as partial,
        partial.open("wb") as opened,
        Tar(opened, 0) as tar,
    ):
        tar.data(_CONTENTS, json.dumps(contents, indent=1).encode())
        for file in files:
            tar.file(f"store/{file.name}", file)


def load(store: Store, archive: Path) -> tuple[str, list[Path]]:
    """Import an archive, and return its stack and files.

    A damaged archive's sound files are kept.
    """
    with (
        progress.step(f"Load {archive.name}"),
        reading(archive) as opened,
        tar_stream(opened) as tar,
    ):
        stack, listed = _contents(tar, archive)
        loaded = set()
        for member in tar:
            if member.isfile() and member.name.removeprefix("store/") in listed:
                content = tar.extractfile(member)
                assert content
                path = store.add(content)
                loaded.add(path.name)
                if path.name not in listed:
                    path.unlink()
    if lost := sorted(listed - loaded):
        fix = f"Copy it again. The other {len(listed) - len(lost)} files are in the store now."
        raise UsageError(
            f"{archive} has {len(lost)} damaged or missing files, such as {lost[0]}.", fix=fix
        )
    return stack, [store.folder / hashed for hashed in sorted(listed)]


def _contents(tar: tarfile.TarFile, archive: Path) -> tuple[str, set[str]]:
    first = tar.next()
    content = (
        tar.extractfile(first) if first and first.isfile() and first.name == _CONTENTS else None
    )
    try:
        data = json.loads(content.read(_MOST_CONTENTS_BYTES) if content else b"")
        if data["format"] != FORMAT:
            raise UsageError(f"{archive} has format {data['format']}.", fix="Upgrade rocsmith.")
        return str(data["stack"]), {n for n in data["files"] if re.fullmatch(r"[0-9a-f]{64}", n)}
    except (ValueError, LookupError, TypeError):
        raise UsageError(f"{archive} is not from `rocsmith fetch --export`.") from None
