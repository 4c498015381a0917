"""The content of rules.yaml."""

from collections.abc import Mapping
from typing import Any

from rocsmith.knowledge import known

RULES: Mapping[str, Any] = known("triage/rules.yaml")
