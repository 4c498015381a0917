"""Writing a slimmed wheel."""

import copy
import posixpath
import re
import shutil
import zipfile
from pathlib import Path
from typing import BinaryIO, cast

from installer.records import Hash, RecordEntry
from installer.utils import Scheme, construct_record_file, copyfileobj_with_hashing

from rocsmith.errors import UsageError
from rocsmith.formats.archives import reading
from rocsmith.slim.plan import Cuts

_HASH = "sha256"
_ROOT = Scheme("purelib")
"""installer wants a scheme with each entry. It does not affect the paths in a wheel's RECORD."""


def write(wheel: Path, cuts: Cuts, out: Path) -> None:
    """Copy a wheel to `out` with the cuts applied, and give it a new RECORD.

    The paths in `cuts` are those of the unpacked wheel. Signatures of the old RECORD are dropped.
    """
    if not (cuts.removed or cuts.rewritten):
        shutil.copyfile(wheel, out)
        return
    with reading(wheel) as file, zipfile.ZipFile(file) as old, zipfile.ZipFile(out, "w") as new:
        members = {member.filename: member for member in old.infolist()}
        records = [name for name in members if re.fullmatch(r"[^/]+\.dist-info/RECORD", name)]
        if len(records) != 1:
            raise UsageError(f"{wheel} is not a wheel: it has no single .dist-info/RECORD.")
        record = records[0]
        entries = [RecordEntry(record, hash_=None, size=None)]
        for name, member in members.items():
            path = posixpath.normpath(f"/{name}").lstrip("/")
            if path in cuts.removed or name in {record, f"{record}.jws", f"{record}.p7s"}:
                continue
            if member.is_dir():
                new.writestr(_header_like(member), b"")
                continue
            rewritten = cuts.rewritten.get(path)
            with rewritten.open("rb") if rewritten else old.open(member) as source:
                entries.append(_add(new, member, cast("BinaryIO", source)))
        with construct_record_file((_ROOT, entry) for entry in entries) as content:
            new.writestr(_header_like(members[record]), content.read())


def _add(wheel: zipfile.ZipFile, member: zipfile.ZipInfo, source: BinaryIO) -> RecordEntry:
    """Write a file into a wheel, and return its entry for RECORD."""
    with wheel.open(_header_like(member), "w") as written:
        digest, size = copyfileobj_with_hashing(source, cast("BinaryIO", written), _HASH)
    return RecordEntry(member.filename, Hash(_HASH, digest), size)


def _header_like(member: zipfile.ZipInfo) -> zipfile.ZipInfo:
    """Copy a member's header without its extra field, which may state the old sizes."""
    header = copy.copy(member)
    header.extra = b""
    return header
