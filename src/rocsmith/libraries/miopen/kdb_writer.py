"""Turning MIOpen's user kernel cache into a system kernel database."""

import shutil
from pathlib import Path

from rocsmith.errors import BuildError
from rocsmith.libraries.miopen import kdb
from rocsmith.subjects.sandboxes import Sandboxes

USER_DB = "every-card.db"
_CACHE = "/tmp/kernels"
_COLUMNS = ", ".join(kdb.COLUMNS)


def write_kernel_db(sandboxes: Sandboxes, cache: Path, stamp: str, database: Path) -> None:
    """Copy the rows in sorted order with the locked SQLite, which makes the file reproducible.

    The new file is also not in WAL mode, which fails in a read-only folder.
    """
    if not (cache / USER_DB).exists():
        raise BuildError(
            "MIOpen left no kernel cache, so there is nothing to make a database from.",
            fix="A command must ask MIOpen for a kernel. MIOpen must be built with "
            "MIOPEN_ENABLE_SQLITE_KERN_CACHE on, and without BUILD_DEV.",
        )
    sandbox = sandboxes.tool("device")
    sandbox = sandbox.bind(cache, _CACHE, writable=True)

    def sqlite(*arguments: str) -> str:
        return sandbox.run(["sqlite3", "-bail", *arguments], cwd=_CACHE).check("Writing the kdb")

    schema = sqlite(USER_DB, ".schema kern_db")
    copy = f"INSERT INTO kern_db ({_COLUMNS}) SELECT {_COLUMNS} FROM user.kern_db ORDER BY 1, 2"
    stamped = f"CREATE TABLE {kdb.STAMP_TABLE} AS SELECT '{stamp}' AS miopen"
    sqlite("new.kdb", schema, f"ATTACH '{USER_DB}' AS user", copy, stamped)
    shutil.move(cache / "new.kdb", database)
