from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

RULES: Mapping[str, Any] = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())
