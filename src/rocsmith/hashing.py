"""Hashes of values and of files."""

import hashlib
import json
from pathlib import Path


def digest(*values: object) -> str:
    """Return a short hash of JSON-like values. The order of a mapping's keys does not matter."""
    text = json.dumps(values, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()[:20]


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
