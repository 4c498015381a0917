"""The output folder. Its reports are always those of the last command that was given it."""

import fcntl
import os
import tempfile
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from rocsmith import progress
from rocsmith.atomic import PARTIAL, replacing
from rocsmith.errors import RocsmithError, UsageError
from rocsmith.formats.tree import is_regular, remove
from rocsmith.release import manifest
from rocsmith.report import document, ownership
from rocsmith.report.changes import Baseline, changes
from rocsmith.report.junit import junit
from rocsmith.report.markdown import markdown
from rocsmith.report.ownership import RECORDS, REPORTS
from rocsmith.report.page import page
from rocsmith.results.result import Result

REPORT = "report.json"
PREVIOUS = "previous"
"""The folder that a release moves to when a later one fails."""
_LINES_KEPT, _LONGEST_LINE = 80, 500
_UNFINISHED = "The command did not finish."


def prepare(out: Path) -> None:
    """Make the output folder, so that an unusable one is refused before any work."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()
    except OSError as error:
        cause = "It is not a folder" if out.is_file() else error.strerror
        raise UsageError(f"Cannot write to {out}: {cause}.", fix="Choose another --out.") from None


@dataclass
class ReportFolder:
    path: Path | None
    """With None, nothing is written."""
    baseline: Baseline | None
    written: Result | None = None

    def write(self, result: Result) -> Result:
        if self.baseline:
            result = replace(result, changes=changes(self.baseline, document.of_result(result)))
        if self.path:
            logs = {document.log_name(case): case.log for case in result.cases}
            _write_reports(self.path, document.of_result(result), logs)
        self.written = replace(result, out=self.path)
        return self.written


@contextmanager
def reporting(
    out: Path | None, subject: str, baseline: Path | None = None, *, is_release: bool = False
) -> Iterator[ReportFolder]:
    """Until the block writes its result, the reports say "error". So they do after a kill.

    A release has the folder to itself. It replaces the release that is there if it passes, and
    otherwise moves that one to PREVIOUS.
    """
    if not out:
        yield ReportFolder(None, Baseline.read(baseline) if baseline else None)
        return
    is_new = not out.exists()
    prepare(out)
    with ExitStack() as held:
        if is_release:
            held.enter_context(_alone_in(out))
        ownership.require_own(out, *REPORTS, *(RECORDS if is_release else ()))
        # The baseline may be the report that is about to be replaced.
        folder = ReportFolder(out, None)
        try:
            folder.baseline = Baseline.read(baseline) if baseline else None
        except UsageError as error:
            _write_error(out, subject, error.message)
            raise
        if is_release:
            earlier = {name: (out / name).read_bytes() for name in REPORTS if (out / name).exists()}
            held.callback(_settle_release, folder, _release_in(out), earlier)
        try:
            _write_error(out, subject, _UNFINISHED)
            yield folder
        except KeyboardInterrupt:
            # It may have come between two of the reports.
            if not folder.written:
                _write_error(out, subject, _UNFINISHED)
            raise
        except RocsmithError as error:
            with suppress(OSError):
                _stopped(folder, subject, error, is_new=is_new)
            raise


def _stopped(folder: ReportFolder, subject: str, error: RocsmithError, *, is_new: bool) -> None:
    """A mistyped command leaves no new folder behind."""
    assert folder.path
    if is_new and isinstance(error, UsageError):
        for name in REPORTS:
            (folder.path / name).unlink()
        folder.path.rmdir()
    elif not folder.written:
        _write_error(folder.path, subject, error.message)


@contextmanager
def _alone_in(out: Path) -> Iterator[None]:
    descriptor = os.open(out, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            fix = "Let it finish, or choose another --out."
            raise UsageError(f"Another release is writing to {out}.", fix=fix) from None
        except OSError:
            progress.note(f"{out} cannot be locked, so no other release may use it meanwhile.")
        yield
    finally:
        os.close(descriptor)


def _release_in(folder: Path) -> list[Path]:
    """The manifest comes last, so that it outlives a kill."""
    files = ownership.listed(record := folder / manifest.NAME, "artifacts", "path")
    return [*files, record] if ownership.is_own(record) else []


def _settle_release(folder: ReportFolder, old: list[Path], reports: Mapping[str, bytes]) -> None:
    assert folder.path
    out, previous = folder.path, folder.path / PREVIOUS
    made = {out / each.path for each in folder.written.artifacts} if folder.written else set()
    if not (made or old):
        return
    own = (previous / name for name in REPORTS if ownership.is_own(previous / name))
    for file in (*own, *_release_in(previous)):
        file.unlink()
    if made:
        for file in (each for each in old if each not in made):
            file.unlink(missing_ok=True)
        with suppress(OSError):
            previous.rmdir()
        return
    with suppress(OSError, UsageError):  # The user has something of that name.
        ownership.require_own(previous, *REPORTS, *RECORDS)
        previous.mkdir(exist_ok=True)
        for file in old:
            file.rename(previous / file.name)
        for name, data in reports.items():
            (previous / name).write_bytes(data)
        progress.note(f"The earlier release is now in {previous}.")


def _write_error(out: Path, subject: str, message: str) -> None:
    report = document.of_result(Result(subject, error=message))
    _write_reports(out, report | {"status": "error"}, {})


def _write_reports(out: Path, report: document.Report, logs: Mapping[str, str]) -> None:
    for file in ownership.listed(out / REPORT, "cases", "log"):
        file.unlink(missing_ok=True)
    endings = {name: _ending(log) for name, log in logs.items()}
    texts = {**logs, "junit.xml": junit(report, endings), "summary.md": markdown(report)}
    texts |= {"report.html": page(report, endings), REPORT: document.dumps(report)}
    for name, text in texts.items():
        _write(out / name, text.encode(errors="backslashreplace"))
    for left in (*out.glob(f"{PARTIAL}*"), *out.glob(f"logs/*/{PARTIAL}*")):
        remove(left)


def _write(path: Path, data: bytes) -> None:
    """Replacing a file makes ext4 wait for the disk, so the old one goes first."""
    with replacing(path) as partial:
        partial.write_bytes(data)
        if is_regular(path):
            path.unlink(missing_ok=True)


def _ending(log: str) -> str:
    """Return the last lines of a log, without MIOpen's information lines."""
    lines = (line[:_LONGEST_LINE] for line in log.splitlines() if "): Info" not in line[:24])
    return "\n".join(deque(lines, _LINES_KEPT))
