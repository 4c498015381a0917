"""Reading a project's text files."""

import os
from pathlib import Path

from rocsmith.errors import UsageError
from rocsmith.formats.text import decoded


def text_of(top: Path, path: str | Path) -> str | None:
    """Return a file's text, or None if it is not a file of the project."""
    file = Path(os.path.realpath(top / path))
    if not (file.is_relative_to(top) and os.path.isfile(file)):  # noqa: PTH113
        return None
    try:
        return decoded(file.read_bytes())
    except OSError as error:
        raise UsageError(f"Cannot read {file}: {error.strerror}.") from None
