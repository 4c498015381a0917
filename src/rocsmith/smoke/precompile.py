"""Filling a kernel database with what real runs of workloads or of a program compile."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from pathlib import Path

from rocsmith.device.testbed import Testbed
from rocsmith.errors import BuildError
from rocsmith.formats import elf, kdb
from rocsmith.roots.machine import Machine
from rocsmith.roots.subject import Subject
from rocsmith.smoke import self_test
from rocsmith.smoke.cases import TIMEOUT_SECONDS, Case, run_case
from rocsmith.smoke.order import run_each
from rocsmith.smoke.programs import Program, run_program
from rocsmith.spec.targets import Target
from rocsmith.spec.workloads import Workload

_CACHE = "/tmp/kernels"
_USER = "every-card.db"
_COLUMNS = ", ".join(kdb.COLUMNS)


def precompile(
    machine: Machine,
    subject: Subject,
    target: Target,
    workloads: Sequence[Workload],
    folder: Path,
    timeout: float = TIMEOUT_SECONDS,
    program: Program | None = None,
) -> tuple[Case, ...]:
    """Write the target's database into a folder, unless a case has failed or none has run.

    The compute-unit count can change compile options, so the workloads run for every count that
    is sold. The one database then serves them all, under the name that MIOpen tries last.
    The find results of these runs rest on invented timings, and are thrown away.
    """
    cards = target.on_every_card()
    if workloads and (
        failure := self_test.start_failure(Testbed.virtual(machine, subject, target))
    ):
        return tuple(failure.case(each.name, target) for each in workloads)
    with machine.scratch() as cache:

        def run(card: Target, work: Workload | Program) -> Case:
            # A kernel's key has no sramecc in it, so the code must run with either setting.
            bed = Testbed.virtual(machine, subject, card).with_gpu(hides_sramecc=True)
            bed = bed.without_kernel_db().bind(cache, _CACHE, writable=True)
            bed = bed.forcing({"MIOPEN_CUSTOM_CACHE_DIR": _CACHE})
            if isinstance(work, Program):
                return replace(run_program(bed, work), kernel_db=False)
            return replace(run_case(bed.dropping_unused_macros(), work, timeout), kernel_db=False)

        def from_card(first: Target, workload: Workload | Program) -> list[Case]:
            """The other cards wait, and so find the kernels that the first has compiled."""
            if (case := run(first, workload)).status == "fail":
                return [case]
            return [case, *machine.map(lambda card: run(card, workload), cards[1:])]

        # MIOpen names its cache after the card, and here they all have one.
        for name in set(map(kdb.card_id, cards)):
            (cache / f"{name}.ukdb").symlink_to(_USER)
        by_card = zip_longest(*run_each(machine, from_card, cards[:1], workloads))
        cases = tuple(filter(None, chain.from_iterable(by_card)))
        cases += tuple(from_card(cards[0], program) if program else ())
        if "fail" in (statuses := {case.status for case in cases}) or statuses <= {"not-run"}:
            return cases
        stamp = elf.build_digest(subject.tree.host(subject.miopen.path))
        _write(machine, cache, stamp, folder / kdb.kernel_db_names(target)[-1])
    return cases


def _write(machine: Machine, cache: Path, stamp: str, database: Path) -> None:
    """Sorted rows in a new file, by a locked SQLite, are the same bytes every time.

    The new file is also not in WAL mode, which fails in a read-only folder.
    """
    if not (cache / _USER).exists():
        raise BuildError(
            "MIOpen left no kernel cache, so there is nothing to make a database from.",
            fix="A command must ask MIOpen for a kernel. MIOpen must be built with "
            "MIOPEN_ENABLE_SQLITE_KERN_CACHE on, and without BUILD_DEV.",
        )
    sandbox = machine.tool("device")
    sandbox = sandbox.bind(cache, _CACHE, writable=True)

    def sqlite(*arguments: str) -> str:
        return sandbox.run(["sqlite3", "-bail", *arguments], cwd=_CACHE).check("Writing the kdb")

    schema = sqlite(_USER, ".schema kern_db")
    copy = f"INSERT INTO kern_db ({_COLUMNS}) SELECT {_COLUMNS} FROM user.kern_db ORDER BY 1, 2"
    stamped = f"CREATE TABLE {kdb.STAMP_TABLE} AS SELECT '{stamp}' AS miopen"
    sqlite("new.kdb", schema, f"ATTACH '{_USER}' AS user", copy, stamped)
    shutil.move(cache / "new.kdb", database)
