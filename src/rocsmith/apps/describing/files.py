"""Reading a project's text files."""

import codecs
import os
from pathlib import Path

from rocsmith.errors import UsageError


def text_of(top: Path, path: str | Path) -> str | None:
    """Return a file's text, or None if it is not a file of the project."""
    file = Path(os.path.realpath(top / path))
    if not (file.is_relative_to(top) and os.path.isfile(file)):  # noqa: PTH113
        return None
    try:
        content = file.read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read {file}: {error.strerror}.") from None
    # PowerShell's `echo 1.0 > VERSION` writes UTF-16.
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = content.decode("utf-16" if is_wide else "utf-8-sig", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")
