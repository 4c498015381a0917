"""Finding rocsmith's files in an output folder from a version that kept no list of them."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from rocsmith.check.run import OUTPUT, output_name
from rocsmith.formats.tree import below, is_folder, is_regular
from rocsmith.release import manifest
from rocsmith.report.ownership import Entry, Kind, content_of

REPORT = "report.json"
PREVIOUS = "previous"
"""The folder that a release moves to when a later one fails."""
_REPORT_STARTS = {
    "junit.xml": rb'<\?xml [^\n]*\n<testsuites name="rocsmith ',
    "summary.md": rb"## `[^\n]*`: (pass|fail|not-run|error)\n",
    "report.html": rb"<!doctype html>(?s:.*)<title>[^\n]*: (pass|fail|not-run|error)</title>",
    REPORT: rb'\{\s*"schema": \d+,\s*"subject"',
}
_RECORD_STARTS = {
    manifest.NAME: rb'\{\s*"format": \d+,\s*"rocsmith"',
    manifest.SUMS: rb"(?s:.*)\w{64}  rocsmith-\S+\.recipes\.tar\n",
}
REPORTS = tuple(_REPORT_STARTS)
RECORDS = tuple(_RECORD_STARTS)
_START_BYTES = 1 << 18
_DAMAGE = (OSError, ValueError, LookupError, TypeError, AttributeError)


def has_report(folder: Path) -> bool:
    return bool(_document(folder / REPORT))


def files_in(folder: Path, *, is_default: bool) -> list[Entry]:
    """Return the reports and records, and the files that they name.

    In one of rocsmith's default folders, every earlier run's output counts too.
    """
    found = list(_recorded(folder))
    with suppress(*_DAMAGE):
        found += _program_output(folder, is_default=is_default)
    if is_folder(folder / PREVIOUS) and _document(folder / PREVIOUS / manifest.NAME):
        found += (
            replace(entry, name=f"{PREVIOUS}/{entry.name}", kind=Kind.PREVIOUS)
            for entry in _recorded(folder / PREVIOUS)
        )
    return found


def _recorded(folder: Path) -> Iterator[Entry]:
    """Yield a folder's reports and records, and the artifacts and logs that they name."""
    report = _document(folder / REPORT)
    log_kind, report_kind = Kind.LOG, Kind.REPORT
    for document in (report, _document(folder / manifest.NAME)):
        with suppress(*_DAMAGE):
            for artifact in document["artifacts"]:
                kind = Kind.DATABASE if artifact["format"] == "kdb" else Kind.ARTIFACT
                yield Entry(str(artifact["path"]), kind, str(artifact["sha256"]))
                if document is report and kind is Kind.ARTIFACT:
                    log_kind, report_kind = Kind.RELEASE_LOG, Kind.RELEASE_REPORT
    for name in filter(lambda name: _looks_like_ours(folder / name), (*REPORTS, *RECORDS)):
        kind = report_kind if name in REPORTS else Kind.ARTIFACT
        yield Entry(name, kind, content_of(folder / name))
    with suppress(*_DAMAGE):
        for name in (case["log"] for case in report["cases"]):
            if name.startswith("logs/") and is_regular(folder / name):
                yield Entry(name, log_kind, content_of(folder / name))


def _program_output(folder: Path, *, is_default: bool) -> Iterator[Entry]:
    """Yield the files that an earlier `run` kept from its programs.

    It emptied each target's folder first and wrote its report last, so newer files are the user's.
    """
    report = _document(folder / REPORT)
    tops = []
    if is_default and report:
        tops = [OUTPUT]
    elif not (report["artifacts"] or report["builds"] or "slimmed" in report):
        tops = [output_name(case["device"]) for case in report["cases"] if case["is_program"]]
    written = (folder / REPORT).stat().st_mtime_ns
    for top in filter(lambda top: is_folder(folder / top), tops):
        for name in (f"{top}/{path}" for path in below(folder / top)):
            if (folder / name).lstat().st_mtime_ns <= written:
                yield Entry(name, Kind.PROGRAM_OUTPUT, content_of(folder / name))


def _document(file: Path) -> dict[str, Any]:
    """Return the content of a report or a manifest, or nothing if rocsmith did not write it."""
    with suppress(*_DAMAGE):
        if _looks_like_ours(file):
            return dict(json.loads(file.read_bytes()))
    return {}


def _looks_like_ours(file: Path) -> bool:
    if not is_regular(file):
        return False
    with file.open("rb") as opened:
        start = opened.read(_START_BYTES)
    return bool(re.match((_REPORT_STARTS | _RECORD_STARTS)[file.name], start))
