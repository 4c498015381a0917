"""The output folder: the reports, the logs, and nothing left of an earlier report."""

import json
import tempfile
from collections import deque
from dataclasses import dataclass
from pathlib import Path

from rocsmith.cache import PARTIAL, replacing
from rocsmith.errors import UsageError
from rocsmith.formats.tree import is_regular, remove
from rocsmith.pipeline.result import Result
from rocsmith.report import document
from rocsmith.report.changes import Baseline, changes
from rocsmith.report.junit import junit
from rocsmith.report.markdown import markdown
from rocsmith.report.page import page

REPORT = "report.json"
_LINES_KEPT, _LONGEST_LINE = 80, 500


def prepare(out: Path) -> None:
    """Find out before the work, and not after it, that the folder cannot be used."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()
    except OSError as error:
        cause = "It is not a folder" if out.is_file() else error.strerror
        raise UsageError(f"Cannot write to {out}: {cause}.", fix="Choose another --out.") from None


@dataclass(frozen=True)
class Folder:
    path: Path
    baseline: Baseline | None = None

    @classmethod
    def at(cls, path: Path, baseline: Path | None = None) -> "Folder":
        """The baseline is read now, as it may be the report that is about to be replaced."""
        earlier = Baseline.read(baseline) if baseline else None
        prepare(path)
        return cls(path, earlier)

    def write(self, result: Result, *, replace_artifacts: bool = False) -> document.Report:
        """Write the reports and the logs, and remove the logs of the report before this one.

        A release replaces that report's artifacts too. Otherwise the packages of an earlier
        release would stand beside the report of a failed one.
        """
        out, report = self.path, document.of_result(result)
        report |= {"changes": changes(self.baseline, report)} if self.baseline else {}
        logs = {document.log_name(case): case.log for case in result.cases}
        stale = _listed(out, "cases", "log")
        stale |= _listed(out, "artifacts", "path") if replace_artifacts else set()
        for name in stale - logs.keys() - {each.path for each in result.artifacts}:
            file = out / name
            if file.parent.resolve().is_relative_to(out.resolve()) and file.is_file():
                file.unlink(missing_ok=True)
        endings = {name: _ending(log) for name, log in logs.items()}
        texts = logs | {"junit.xml": junit(report, endings), "summary.md": markdown(report)}
        texts |= {"report.html": page(report, endings), REPORT: document.dumps(report)}
        for name, text in texts.items():
            _write(out / name, text.encode(errors="backslashreplace"))
        for left in (*out.glob(f"{PARTIAL}*"), *out.glob(f"logs/*/{PARTIAL}*")):
            remove(left)
        return report


def _write(path: Path, data: bytes) -> None:
    """Replacing a file makes ext4 wait for the disk, so one that is as it should be stays."""
    if not (is_regular(path) and path.stat().st_size == len(data) and path.read_bytes() == data):
        with replacing(path) as partial:
            partial.write_bytes(data)


def _ending(log: str) -> str:
    """What is worth reading in a report. MIOpen logs a megabyte for some workloads."""
    lines = (line[:_LONGEST_LINE] for line in log.splitlines() if "): Info" not in line[:24])
    return "\n".join(deque(lines, _LINES_KEPT))


def _listed(out: Path, kind: str, key: str) -> set[str]:
    try:
        return {str(each[key]) for each in json.loads((out / REPORT).read_bytes())[kind]}
    except (OSError, ValueError, LookupError, TypeError):
        return set()
