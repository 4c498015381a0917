"""Telling rocsmith's files in an output folder from the user's own, by their content."""

import json
import re
from pathlib import Path
from typing import Any

from rocsmith.errors import UsageError

REPORTS = {
    "report.json": rb'\{\s*"schema": \d+,\s*"subject"',
    "junit.xml": rb'<\?xml [^\n]*\n<testsuites name="rocsmith ',
    "summary.md": rb"## `[^\n]*`: (pass|fail|not-run|error)\n",
    "report.html": rb"<!doctype html>(?s:.*)<title>[^\n]*: (pass|fail|not-run|error)</title>",
}
RECORDS = {
    "manifest.json": rb'\{\s*"format": \d+,\s*"rocsmith"',
    "SHA256SUMS": rb"(?s:.*)\w{64}  rocsmith-\S+\.recipes\.tar\n",
}
_START_BYTES = 1 << 18


def is_own(file: Path) -> bool:
    if file.is_symlink() or not file.is_file():
        return False
    with file.open("rb") as opened:
        return bool(re.match((REPORTS | RECORDS)[file.name], opened.read(_START_BYTES)))


def require_own(folder: Path, *names: str) -> None:
    there = (name for name in names if (folder / name).exists() or (folder / name).is_symlink())
    if others := [name for name in there if not is_own(folder / name)]:
        raise UsageError(
            f"{folder} has {' and '.join(others)}, which rocsmith did not write and would replace.",
            fix="Choose another --out.",
        )


def listed(file: Path, kind: str, key: str) -> list[Path]:
    """Return the files that a report or a manifest lists, and that are in its folder."""
    try:
        content: Any = json.loads(file.read_bytes()) if is_own(file) else {kind: []}
        paths = [file.parent / each[key] for each in content[kind]]
    except (OSError, ValueError, LookupError, TypeError):
        return []
    top = file.parent.resolve()
    return [each for each in paths if each.parent.resolve().is_relative_to(top) and each.is_file()]
