"""Loading the YAML data files that are part of rocsmith. They are trusted, so not validated."""

from pathlib import Path
from typing import Any

import yaml

PACKAGE = Path(__file__).resolve().parent


def known(name: str) -> Any:
    """Load a file, given its path below the package."""
    return yaml.load((PACKAGE / name).read_bytes(), yaml.CSafeLoader)
