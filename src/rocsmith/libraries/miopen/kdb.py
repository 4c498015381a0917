"""MIOpen's databases: their names, and reading kernel databases."""

import bz2
import hashlib
import sqlite3
from collections.abc import Collection, Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from rocsmith.spec.targets import Target

COLUMNS = ("kernel_name", "kernel_args", "kernel_blob", "kernel_hash", "uncompressed_size")
STAMP_TABLE = "rocsmith_stamp"
_SAMPLES = 64


def device_id(target: Target) -> str:
    return f"{target.name}_xnack" if target.xnack else target.name


def card_id(target: Target) -> str:
    """Return the file stem for one card: gfx1030_36, or gfx90a68 with the CU count in hex."""
    count = target.multiprocessors
    return f"{device_id(target)}_{count}" if count <= 64 else f"{device_id(target)}{count:x}"


def kernel_db_names(target: Target) -> tuple[str, str]:
    """Return the file names that MIOpen tries. It uses only the first that it finds."""
    return f"{card_id(target)}.kdb", f"{device_id(target)}.kdb"


def distinct(targets: Iterable[Target]) -> list[Target]:
    """Return one target for each kernel database. Cards and sramecc settings share a database."""
    chosen: dict[str, Target] = {}
    for target in targets:
        usual = target.card in target.processor.cards
        if not usual or device_id(target) not in chosen:
            card = target.processor.cards[0] if usual else target.card
            shared = replace(target, card=card, sramecc=None, xnack=target.xnack or None)
            chosen[device_id(target)] = shared
    return list(chosen.values())


@dataclass(frozen=True)
class KernelDb:
    stamp: str | None
    """The digest of the libMIOpen that filled the database, if `precompile` made it."""
    code_objects: tuple[bytes, ...]
    """An evenly spread sample of the kernels, as a database can hold gigabytes."""


def fault(path: Path, table: str, columns: Collection[str]) -> str | None:
    """Return why MIOpen could not read an SQLite database in a read-only folder, or None."""
    with path.open("rb") as file:
        header = file.read(100)
    if len(header) < 100 or not header.startswith(b"SQLite format 3\0"):
        return "is no SQLite database"
    if header[18] == 2:
        return "is in WAL mode, which fails in a read-only folder"
    try:
        with closing(_connect(path)) as database:
            has = {row[1] for row in database.execute(f"PRAGMA table_info({table})")}
            if missing := [column for column in columns if column not in has]:
                return f"has no column {table}.{missing[0]}"
            (verdict,) = database.execute("PRAGMA quick_check(1)").fetchone()
    except sqlite3.DatabaseError as error:
        verdict = error
    return None if verdict == "ok" else f"is corrupt ({' '.join(str(verdict).split())})"


def read(path: Path) -> KernelDb:
    """Read a kernel database that has no `fault`. Raises ValueError for a damaged kernel."""
    with closing(_connect(path)) as database:
        stamped = database.execute(f"PRAGMA table_info({STAMP_TABLE})").fetchone()
        stamp = database.execute(f"SELECT * FROM {STAMP_TABLE}").fetchone() if stamped else None
        rows = [row for (row,) in database.execute("SELECT rowid FROM kern_db")]
        query = "SELECT kernel_blob, uncompressed_size, kernel_hash FROM kern_db WHERE rowid = ?"
        chosen = rows[:: len(rows) // _SAMPLES + 1]
        codes = tuple(_code(*database.execute(query, (row,)).fetchone()) for row in chosen)
    return KernelDb(stamp[0] if stamp else None, codes)


def _connect(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)


def _code(blob: bytes, uncompressed_size: int, md5: str) -> bytes:
    try:
        code = (
            bz2.BZ2Decompressor().decompress(blob, uncompressed_size) if uncompressed_size else blob
        )
        if hashlib.md5(code, usedforsecurity=False).hexdigest() == md5:
            return code
    except (OSError, TypeError):
        pass
    raise ValueError("has a kernel that does not match its checksum")
