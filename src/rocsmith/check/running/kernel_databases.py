"""Filling a kernel database with what real runs of workloads or of a program compile."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from pathlib import Path

from rocsmith.check.running import self_test
from rocsmith.check.running.programs import Program, run_program
from rocsmith.check.workloads.cases import TIMEOUT_SECONDS, run_case, without_kernel_db
from rocsmith.check.workloads.scheduling import run_each
from rocsmith.device.testbed import Testbeds
from rocsmith.libraries.miopen import kdb
from rocsmith.libraries.miopen.kdb_writer import USER_DB, write_kernel_db
from rocsmith.libraries.miopen.library import MIOPEN
from rocsmith.results.cases import Case
from rocsmith.spec.targets import Target
from rocsmith.spec.workloads import Workload
from rocsmith.subjects.subject import Subject

_CACHE = "/tmp/kernels"


def precompile(
    testbeds: Testbeds,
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
    if workloads and (failure := self_test.start_failure(testbeds.virtual(subject, target))):
        return tuple(failure.case(workload.name, target) for workload in workloads)
    with testbeds.cache.scratch() as cache:

        def run(card: Target, work: Workload | Program) -> Case:
            # A kernel's key has no sramecc in it, so the code must run with either setting.
            bed = testbeds.virtual(subject, card).with_gpu(hides_sramecc=True)
            bed = without_kernel_db(bed).bind(cache, _CACHE, writable=True)
            bed = bed.forcing({"MIOPEN_CUSTOM_CACHE_DIR": _CACHE})
            if isinstance(work, Program):
                return replace(run_program(bed, work), kernel_db=False)
            return replace(run_case(bed, work, timeout), kernel_db=False)

        def from_card(first: Target, workload: Workload | Program) -> list[Case]:
            """Run on the first card alone, so that the others find the kernels that it compiled."""
            if (case := run(first, workload)).status == "fail":
                return [case]
            return [case, *testbeds.pool.map(lambda card: run(card, workload), cards[1:])]

        # MIOpen names its cache after the card. These links make all cards share one.
        for name in set(map(kdb.card_id, cards)):
            (cache / f"{name}.ukdb").symlink_to(USER_DB)
        by_card = zip_longest(*run_each(testbeds.pool, from_card, cards[:1], workloads))
        cases = tuple(filter(None, chain.from_iterable(by_card)))
        cases += tuple(from_card(cards[0], program) if program else ())
        if "fail" in (statuses := {case.status for case in cases}) or statuses <= {"not-run"}:
            return cases
        stamp = MIOPEN.installation(subject).build_digest
        write_kernel_db(testbeds.sandboxes, cache, stamp, folder / kdb.kernel_db_names(target)[-1])
    return cases
