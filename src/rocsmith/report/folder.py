"""The output folder. Its reports are always those of the last command that was given it."""

import errno
import fcntl
import itertools
import os
import shutil
import stat
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from rocsmith import progress
from rocsmith.atomic import PARTIAL
from rocsmith.engine.cache import ResultCache
from rocsmith.errors import RocsmithError, UsageError
from rocsmith.formats.tree import below, is_folder, remove
from rocsmith.release import manifest
from rocsmith.report import document, takeover
from rocsmith.report.changes import Baseline, changes
from rocsmith.report.document import Report
from rocsmith.report.junit import junit
from rocsmith.report.logs import free_log_path
from rocsmith.report.markdown import markdown
from rocsmith.report.ownership import Entry, Kind, OwnFiles, content_of
from rocsmith.report.page import page
from rocsmith.report.takeover import PREVIOUS, RECORDS, REPORT, REPORTS
from rocsmith.results.delivery import OutputFile
from rocsmith.results.result import Result

_LINES_KEPT = 80
_LONGEST_LINE = 500
_UNFINISHED = "The command did not finish."


@dataclass(frozen=True)
class DefaultFolder:
    """An output folder that the user did not name. If it is busy, NAME-2 is used, and so on."""

    path: Path

    def __fspath__(self) -> str:
        return str(self.path)


class OutputFolder:
    """An output folder that is locked for one command. Nothing else writes there."""

    def __init__(self, path: Path, subject: str, inputs: Iterable[Path], *, is_release: bool):
        self.path = path
        self._subject = subject
        self._is_release = is_release
        self._files = OwnFiles(path, inputs)
        self._baseline: Baseline | None = None
        self._has_result = False

    @classmethod
    @contextmanager
    def open(
        cls,
        out: Path | DefaultFolder,
        subject: str,
        *,
        inputs: Iterable[Path] = (),
        baseline: Path | None = None,
        is_release: bool = False,
    ) -> Iterator[Self]:
        """Lock a folder. Until the block writes its result, the reports say "error".

        A release that passes replaces the one in the folder. One that fails moves it to PREVIOUS.
        """
        with _locked(out) as path:
            folder = cls(path, subject, inputs, is_release=is_release)
            try:
                folder._begin(baseline, is_default=isinstance(out, DefaultFolder))
                yield folder
            except BaseException as error:
                folder._stopped(error.message if isinstance(error, RocsmithError) else _UNFINISHED)
                raise
            finally:
                with suppress(OSError):  # The saved list is still right if this fails.
                    folder._files.tidy()

    def write(self, result: Result) -> Result:
        """Write a result that has no files but its logs."""
        with self._files.staging() as staged:
            return self._write(result, {}, staged)

    def write_release(
        self, cache: ResultCache, result: Result, files: Sequence[OutputFile]
    ) -> Result:
        """Write a release. The earlier one stays whole until every file has been copied."""
        result = replace(result, artifacts=tuple(file.artifact for file in files))
        with self._files.staging() as staged:
            copies = self._copies(cache, files, kind=Kind.ARTIFACT, staged=staged)
            return self._write(result, copies, staged)

    def add_database(self, cache: ResultCache, file: OutputFile) -> None:
        with self._files.staging() as staged:
            self._files.put(self._copies(cache, [file], kind=Kind.DATABASE, staged=staged))

    @contextmanager
    def program_output(self, names: Sequence[str]) -> Iterator[list[Path]]:
        """Yield an empty folder for each name, for a program to write to.

        They are staging folders, so a program cannot harm a file in the output folder. When the
        block ends, their files replace those that an earlier run left under the same names.
        """
        files = self._files
        for name in names:
            if is_folder(self.path / name):
                there = (f"{name}/{path}" for path in below(self.path / name, folders=False))
                files.require_free(path for path in there if not files.is_input(path))
            else:
                files.require_free([name])
        with files.staging() as staged:
            for name in names:
                (staged / name).mkdir(parents=True)
            try:
                yield [(staged / name).resolve() for name in names]
            except BaseException:
                # A run that stops keeps what it has written, and removes nothing.
                with suppress(OSError, UsageError):
                    files.put(dict(_written_by_programs(staged, names)))
                raise
            tops = tuple(f"{name}/" for name in names)
            files.remove([old for old in files.named(Kind.PROGRAM_OUTPUT) if old.startswith(tops)])
            files.put(dict(_written_by_programs(staged, names)))

    def _begin(self, baseline: Path | None, *, is_default: bool) -> None:
        """Take the folder over, and replace its reports with ones that say "error"."""
        files = self._files
        if not files.has_list or (not files.own(REPORT) and takeover.has_report(self.path)):
            files.adopt(takeover.files_in(self.path, is_default=is_default))
            for left in (*self.path.glob(f"{PARTIAL}*"), *self.path.glob(f"logs/*/{PARTIAL}*")):
                if files.own(REPORT) and not files.is_input(str(left.relative_to(self.path))):
                    remove(left)
        # The baseline may be the report that is about to be replaced.
        self._baseline = Baseline.read(baseline) if baseline else None
        with _unwritable_is_refused(self.path):
            self._retire_reports()
            files.tidy()
            files.require_free(self._reserved_names())
            self._write_reports(Report.of_error(self._subject, _UNFINISHED), logs={})

    def _reserved_names(self) -> tuple[str, ...]:
        return (*REPORTS, *RECORDS) if self._is_release else REPORTS

    def _retire_reports(self) -> None:
        """Remove the earlier reports, even on a full disk. Those of a release move to PREVIOUS."""
        entries = filter(None, map(self._files.own, REPORTS))
        of_release = [entry.name for entry in entries if entry.kind is Kind.RELEASE_REPORT]
        with suppress(OSError, UsageError):
            self._files.save()
            self._files.move(of_release, PREVIOUS, Kind.PREVIOUS)
        self._files.remove(REPORTS)

    def _stopped(self, message: str) -> None:
        """Write reports that say why the command has no result.

        A folder is left alone if rocsmith never wrote there and the user has a file in the way.
        """
        if self._has_result:
            return
        with suppress(OSError, UsageError):
            self._retire_reports()
            if self._files.has_list or not any(map(self._files.obstacle, self._reserved_names())):
                self._set_release_aside()
                report = Report.of_error(self._subject, message)
                self._write_reports(report, logs={}, skip_taken=True)

    def _copies(
        self, cache: ResultCache, files: Sequence[OutputFile], *, kind: Kind, staged: Path
    ) -> dict[Entry, Path]:
        """Copy the files that the folder does not have yet into `staged`."""
        copies = {}
        for file in files:
            name = file.artifact.path
            if not file.is_at(cache, self.path / name):
                shutil.copyfile(file.path, staged / name)
                copies[Entry(name, kind, file.artifact.sha256)] = staged / name
        return copies

    def _write(self, result: Result, copies: Mapping[Entry, Path], staged: Path) -> Result:
        files = self._files
        log_paths = tuple(free_log_path(case, is_taken=files.is_input) for case in result.cases)
        result = _compared(replace(result, out=self.path, log_paths=log_paths), self._baseline)
        logs = {path: case.log for path, case in zip(log_paths, result.cases, strict=True)}
        is_released = self._is_release and bool(result.artifacts)
        log_kind = Kind.RELEASE_LOG if is_released else Kind.LOG
        files.put({**_staged(logs, log_kind, staged), **copies})
        stale = files.named(Kind.LOG)
        if self._is_release:
            stale += files.named(Kind.RELEASE_LOG)
        if is_released:
            stale += files.named(Kind.ARTIFACT, Kind.PREVIOUS)
        files.remove(set(stale) - logs.keys() - {artifact.path for artifact in result.artifacts})
        if not is_released:
            self._set_release_aside()
        report_kind = Kind.RELEASE_REPORT if is_released else Kind.REPORT
        self._write_reports(Report.of(result), logs=logs, kind=report_kind)
        self._has_result = True
        return result

    def _set_release_aside(self) -> None:
        """Move the artifacts of the earlier release to PREVIOUS."""
        if not (self._is_release and self._files.own(manifest.NAME)):
            return
        # The manifest moves last, so that after a kill the next release finishes the move.
        names = sorted(self._files.named(Kind.ARTIFACT), key=lambda name: name == manifest.NAME)
        with suppress(OSError, UsageError):  # A file of the user's is in the way.
            self._files.move(names, PREVIOUS, Kind.PREVIOUS)
            progress.note(f"The earlier release is now in {self.path / PREVIOUS}.")

    def _write_reports(
        self,
        report: Report,
        *,
        logs: Mapping[str, str],
        kind: Kind = Kind.REPORT,
        skip_taken: bool = False,
    ) -> None:
        """Write the four reports. With `skip_taken`, leave out any whose name is taken."""
        endings = {name: _ending(log) for name, log in logs.items()}
        # One at a time, because the reports of a large suite are large.
        makers: dict[str, Callable[[], str]] = {
            "junit.xml": lambda: junit(report, endings),
            "summary.md": lambda: markdown(report),
            "report.html": lambda: page(report, endings),
            REPORT: lambda: document.dumps(report.content()),
        }
        with self._files.staging() as staged:
            files: dict[Entry, Path] = {}
            for name, make in makers.items():
                if not (skip_taken and self._files.obstacle(name)):
                    files |= _staged({name: make()}, kind, staged)
            self._files.put(files)


class NoFolder:
    """Stands in for an OutputFolder when the caller wants no files."""

    def __init__(self, cache: ResultCache, baseline: Path | None) -> None:
        self._cache = cache
        self._baseline = Baseline.read(baseline) if baseline else None

    def write(self, result: Result) -> Result:
        return _compared(result, self._baseline)

    @contextmanager
    def program_output(self, names: Sequence[str]) -> Iterator[list[Path]]:
        with ExitStack() as held:
            yield [held.enter_context(self._cache.scratch()) for _ in names]


def prepare(folder: Path) -> None:
    """Make a folder, so that an unusable one is refused before any work."""
    with _unwritable_is_refused(folder):
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()


@contextmanager
def _unwritable_is_refused(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}:
            raise
        cause = "It is not a folder" if os.path.isfile(folder) else error.strerror  # noqa: PTH113
        message = f"Cannot write to {folder}: {cause}."
        raise UsageError(message, fix="Choose another --out.") from None


@contextmanager
def _locked(out: Path | DefaultFolder) -> Iterator[Path]:
    """Make a folder and lock it for the block. Yield its path."""
    for number in itertools.count(1):
        path = Path(out) if number == 1 else Path(f"{os.fspath(out)}-{number}")
        with _unwritable_is_refused(path):
            path.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(path, os.O_RDONLY)
        try:
            if _lock(descriptor, path):
                if number > 1:
                    progress.note(f"{os.fspath(out)} is in use, so the reports go to {path}.")
                yield path
                return
        finally:
            os.close(descriptor)
        if not isinstance(out, DefaultFolder):
            fix = "Let it finish, or choose another --out."
            raise UsageError(f"Another command is writing to {path}.", fix=fix)


def _lock(descriptor: int, path: Path) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError:
        progress.note(f"{path} cannot be locked, so no other command may use it meanwhile.")
    return True


def _staged(texts: Mapping[str, str], kind: Kind, folder: Path) -> dict[Entry, Path]:
    """Write texts into a staging folder, and return each one's entry and file."""
    files = {}
    for name, text in texts.items():
        (file := folder / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode(errors="backslashreplace"))
        files[Entry(name, kind, content_of(file))] = file
    return files


def _written_by_programs(staged: Path, names: Iterable[str]) -> Iterator[tuple[Entry, Path]]:
    """Yield some paths and all below them, parents first. Each is made readable to its owner."""
    for name in names:
        path = staged / name
        if not path.is_symlink():
            path.chmod(path.stat().st_mode | (stat.S_IRWXU if path.is_dir() else stat.S_IRUSR))
        yield Entry(name, Kind.PROGRAM_OUTPUT, content_of(path)), path
        if is_folder(path):
            children = [f"{name}/{child.name}" for child in path.iterdir()]
            yield from _written_by_programs(staged, children)


def _compared(result: Result, baseline: Baseline | None) -> Result:
    """Add what has changed since the baseline, if there is one."""
    if baseline is None:
        return result
    return replace(result, changes=changes(baseline, Report.of(result)))


def _ending(log: str) -> str:
    """Return the last lines of a log, without MIOpen's information lines."""
    lines = (line[:_LONGEST_LINE] for line in log.splitlines() if "): Info" not in line[:24])
    return "\n".join(deque(lines, _LINES_KEPT))
