"""Completing the journals after a run: the frameworks' XML, and the tests that never started."""

import itertools
import posixpath
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from rocsmith.check.running.program_output import BoundedOutput
from rocsmith.check.running.suites import junit
from rocsmith.check.running.suites.journal import Journal
from rocsmith.device.testbed import Testbed
from rocsmith.device.virtual import Level
from rocsmith.errors import MachineError
from rocsmith.formats.tree import is_regular
from rocsmith.results.rows import Row

_LISTING = "/tmp/listing"
_MOST_LISTINGS = 50
_LISTING_SECONDS = 300


def add_reports(journals: Iterable[Journal]) -> None:
    for journal in journals:
        if not (report := junit.read(journal.xml)).damage:
            journal.add_report(report.rows)


def keep_reports(journals: Iterable[Journal], out: Path) -> None:
    """Copy the frameworks' XML to $ROCSMITH_OUT, under names that the program has not used."""
    for journal in journals:
        if not (journal.has_finished and is_regular(journal.xml)):
            continue
        stem = f"{type(journal).__name__.lower()}-{posixpath.basename(journal.program)[:100]}"
        names = (f"{stem}{f'-{n}' if n > 1 else ''}.xml" for n in itertools.count(1))
        with suppress(PermissionError):
            paths = (out / name for name in names)
            free = next(path for path in paths if not (path.is_symlink() or path.exists()))
            shutil.copyfile(journal.xml, free)


def list_the_rest(bed: Testbed, journals: Iterable[Journal]) -> None:
    """Start each program that was cut short again, only to list its tests.

    That finds nothing if the program, or a file that it needs, was made during the run.
    """
    bed = bed.with_gpu(level=Level.RECORD) if bed.virtual_gpu else bed
    xml = f"{_LISTING}/tests.xml"
    cut = [journal for journal in journals if not journal.has_finished and journal.listing(xml)]
    for journal in cut[:_MOST_LISTINGS]:
        with bed.cache.scratch() as folder, suppress(MachineError):
            listing = bed.setting(journal.environment).bind(folder, _LISTING, writable=True)
            exists = bed.sandbox.view.exists(journal.folder)
            done, _ = listing.run(
                (journal.executable, *journal.listing(xml)),
                timeout=_LISTING_SECONDS,
                cwd=journal.folder if exists else "/tmp",
                output=BoundedOutput(),
            )
            names = journal.listed(done.output, junit.read(folder / "tests.xml").rows)
            journal.planned += (Row(name, "not-run") for name in names)
