"""What the audit knows about ROCm's libraries."""

from collections.abc import Mapping
from typing import Any

from rocsmith.knowledge import known

RULES: Mapping[str, Any] = known("check/audit/rules.yaml")
