"""The YAML that lies beside rocsmith's modules. It is trusted, unlike what `spec` reads."""

from pathlib import Path
from typing import Any

import yaml


def known(name: str) -> Any:
    """`name` is a path below the package."""
    return yaml.load((Path(__file__).parent / name).read_bytes(), yaml.CSafeLoader)
