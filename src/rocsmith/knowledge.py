"""The YAML files that lie beside rocsmith's modules. They are trusted, unlike a project's."""

from pathlib import Path
from typing import Any

import yaml

PACKAGE = Path(__file__).resolve().parent


def known(name: str) -> Any:
    """Load a file, given its path below the package."""
    return yaml.load((PACKAGE / name).read_bytes(), yaml.CSafeLoader)
