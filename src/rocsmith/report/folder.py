"""The output folder: the reports, the logs, and nothing left of an earlier report."""

import json
import tempfile
from collections import deque
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from rocsmith.atomic import PARTIAL, replacing
from rocsmith.errors import UsageError
from rocsmith.formats.tree import is_regular, remove
from rocsmith.release.results import Result
from rocsmith.report import document
from rocsmith.report.changes import Baseline, changes
from rocsmith.report.junit import junit
from rocsmith.report.markdown import markdown
from rocsmith.report.page import page

REPORT = "report.json"
_LINES_KEPT, _LONGEST_LINE = 80, 500


def prepare(out: Path) -> None:
    """Make the output folder, so that an unusable one is refused before any work."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()
    except OSError as error:
        cause = "It is not a folder" if out.is_file() else error.strerror
        raise UsageError(f"Cannot write to {out}: {cause}.", fix="Choose another --out.") from None


@dataclass(frozen=True)
class ReportFolder:
    path: Path | None
    """With None, nothing is written."""
    baseline: Baseline | None = None

    @classmethod
    def at(cls, path: Path | None, baseline: Path | None = None) -> Self:
        """The baseline is read now, as it may be the report that is about to be replaced."""
        earlier = Baseline.read(baseline) if baseline else None
        if path:
            prepare(path)
        return cls(path, earlier)

    def write(self, result: Result, *, replace_artifacts: bool = False) -> Result:
        """Write the reports and the logs, and remove the logs of the report before this one.

        A release replaces that report's artifacts too. Otherwise the packages of an earlier
        release would stand beside the report of a failed one.
        """
        if self.baseline:
            result = replace(result, changes=changes(self.baseline, document.of_result(result)))
        if not (out := self.path):
            return result
        report = document.of_result(result)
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
        return replace(result, out=out)


def _write(path: Path, data: bytes) -> None:
    """Write a file unless it has that content. Replacing a file makes ext4 wait for the disk."""
    if not (is_regular(path) and path.stat().st_size == len(data) and path.read_bytes() == data):
        with replacing(path) as partial:
            partial.write_bytes(data)


def _ending(log: str) -> str:
    """Return the last lines of a log, without MIOpen's information lines."""
    lines = (line[:_LONGEST_LINE] for line in log.splitlines() if "): Info" not in line[:24])
    return "\n".join(deque(lines, _LINES_KEPT))


def _listed(out: Path, kind: str, key: str) -> set[str]:
    try:
        return {str(each[key]) for each in json.loads((out / REPORT).read_bytes())[kind]}
    except (OSError, ValueError, LookupError, TypeError):
        return set()
