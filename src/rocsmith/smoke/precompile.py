"""Filling a kernel database with what real runs of the workloads compile."""

import functools
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rocsmith.device import virtual
from rocsmith.errors import BuildError
from rocsmith.formats import elf, kdb
from rocsmith.roots.machine import Machine
from rocsmith.roots.subject import Subject
from rocsmith.smoke.cases import TIMEOUT_SECONDS, Case, run_case
from rocsmith.spec.targets import Target
from rocsmith.spec.workloads import Workload

_CACHE = "/tmp/kernels"
_COLUMNS = ", ".join(kdb.COLUMNS)


def precompile(
    machine: Machine,
    subject: Subject,
    target: Target,
    workloads: Sequence[Workload],
    folder: Path,
    timeout: float = TIMEOUT_SECONDS,
) -> tuple[Case, ...]:
    """Write the target's database into a folder, unless a case has failed or none has run.

    The compute-unit count can change compile options, so the workloads run for every count that
    is sold. The one database then serves them all, under the name that MIOpen tries last.
    The find results of these runs rest on invented timings, and are thrown away.
    """
    cases: list[Case] = []
    with machine.scratch() as cache:
        for card in target.on_every_card():
            # A kernel's key has no sramecc in it, so the code must run with either setting.
            device = replace(card.as_sold(), sramecc=None)
            sandbox = virtual.with_device(machine, subject, device)
            sandbox = virtual.without_kernel_db(sandbox, subject).bind(cache, _CACHE, writable=True)
            sandbox = sandbox.setting({"MIOPEN_CUSTOM_CACHE_DIR": _CACHE})
            _pass_on(cache, f"{kdb.card_id(card)}.ukdb")
            run = functools.partial(run_case, machine, subject, sandbox, card, timeout=timeout)
            cases += (replace(case, kernel_db=False) for case in machine.map(run, workloads))
            if any(case.status == "fail" for case in cases):
                return tuple(cases)
        if all(case.status == "not-run" for case in cases):
            return tuple(cases)
        stamp = elf.build_digest(subject.tree.host(subject.miopen.path))
        _write(machine, cache, stamp, folder / kdb.kernel_db_names(target)[-1])
    return tuple(cases)


def _pass_on(cache: Path, name: str) -> None:
    """Give the kernels compiled so far to the next card, whose cache has another name."""
    for file in list(cache.glob("*.ukdb*")):
        shutil.move(file, cache / f"{name}{file.name.partition('.ukdb')[2]}")


def _write(machine: Machine, cache: Path, stamp: str, database: Path) -> None:
    """Sorted rows in a new file, by a locked SQLite, are the same bytes every time.

    The new file is also not in WAL mode, which fails in a read-only folder.
    """
    user = next(cache.glob("*.ukdb"), None)
    if user is None:
        raise BuildError(
            "MIOpen left no kernel cache, so there is nothing to make a database from.",
            fix="Build it with MIOPEN_ENABLE_SQLITE_KERN_CACHE on, and without BUILD_DEV.",
        )
    sandbox = machine.tool("device")
    sandbox = sandbox.bind(cache, _CACHE, writable=True)

    def sqlite(*arguments: str) -> str:
        return sandbox.run(["sqlite3", "-bail", *arguments], cwd=_CACHE).check("Writing the kdb")

    schema = sqlite(user.name, ".schema kern_db")
    copy = f"INSERT INTO kern_db ({_COLUMNS}) SELECT {_COLUMNS} FROM user.kern_db ORDER BY 1, 2"
    stamped = f"CREATE TABLE {kdb.STAMP_TABLE} AS SELECT '{stamp}' AS miopen"
    sqlite("new.kdb", schema, f"ATTACH '{user.name}' AS user", copy, stamped)
    shutil.move(cache / "new.kdb", database)
