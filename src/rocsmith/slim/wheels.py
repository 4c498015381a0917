"""Writing a slimmed wheel."""

import base64
import copy
import csv
import hashlib
import io
import posixpath
import re
import shutil
import zipfile
from pathlib import Path

from rocsmith.errors import UsageError
from rocsmith.formats.archives import BLOCK, reading
from rocsmith.slim.plan import Cuts


def write(wheel: Path, cuts: Cuts, out: Path) -> None:
    """`cuts` is for the unpacked wheel. A signature of the old RECORD is dropped."""
    if not (cuts.removed or cuts.rewritten):
        shutil.copyfile(wheel, out)
        return
    with reading(wheel) as file, zipfile.ZipFile(file) as old, zipfile.ZipFile(out, "w") as new:
        members = {each.filename: each for each in old.infolist()}
        records = [name for name in members if re.fullmatch(r"[^/]+\.dist-info/RECORD", name)]
        if len(records) != 1:
            raise UsageError(f"{wheel} is not a wheel: it has no single .dist-info/RECORD.")
        (record,), rows = records, []
        for name, member in members.items():
            path = posixpath.normpath(f"/{name}").lstrip("/")
            if path in cuts.removed or name in {record, f"{record}.jws", f"{record}.p7s"}:
                continue
            if member.is_dir():
                new.writestr(_like(member), b"")
                continue
            content, hashed, info = cuts.rewritten.get(path), hashlib.sha256(), _like(member)
            with content.open("rb") if content else old.open(member) as source:
                with new.open(info, "w") as written:
                    while block := source.read(BLOCK):
                        hashed.update(block)
                        written.write(block)
                digest = base64.urlsafe_b64encode(hashed.digest()).decode().rstrip("=")
            rows.append((name, f"sha256={digest}", str(info.file_size)))
        csv.writer(text := io.StringIO(), lineterminator="\n").writerows([*rows, (record, "", "")])
        new.writestr(_like(members[record]), text.getvalue())


def _like(member: zipfile.ZipInfo) -> zipfile.ZipInfo:
    """The extra field may state the old sizes."""
    info = copy.copy(member)
    info.extra = b""
    return info
