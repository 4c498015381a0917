"""The output folder: report.json, the logs, and nothing left of an earlier report."""

import json
import tempfile
from pathlib import Path

from rocsmith.cache import replacing
from rocsmith.errors import UsageError
from rocsmith.pipeline.result import Result
from rocsmith.report import document

REPORT = "report.json"


def prepare(out: Path) -> None:
    """Find out before the work, and not after it, that the folder cannot be used."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()
    except OSError as error:
        cause = "It is not a folder" if out.is_file() else error.strerror
        raise UsageError(f"Cannot write to {out}: {cause}.", fix="Choose another --out.") from None


def write(result: Result, out: Path, *, replace_artifacts: bool = False) -> None:
    """Write the report and the logs, and remove the logs of the report before this one.

    A release replaces that report's artifacts too. Otherwise the packages of an earlier release
    would stand beside the report of a failed one.
    """
    kept = {document.log_name(case) for case in result.cases} | {a.path for a in result.artifacts}
    stale = _listed(out, "cases", "log")
    stale |= _listed(out, "artifacts", "path") if replace_artifacts else set()
    for name in stale - kept:
        if (out / name).parent.resolve().is_relative_to(out.resolve()) and (out / name).is_file():
            (out / name).unlink(missing_ok=True)
    texts = {document.log_name(case): case.log for case in result.cases}
    texts[REPORT] = document.dumps(document.of_result(result))
    for name, text in texts.items():
        with replacing(out / name) as partial:
            partial.write_text(text, encoding="utf-8")


def _listed(out: Path, kind: str, key: str) -> set[str]:
    try:
        return {str(each[key]) for each in json.loads((out / REPORT).read_bytes())[kind]}
    except (OSError, ValueError, LookupError, TypeError):
        return set()
