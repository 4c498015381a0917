"""The components that a log shows, and the advice that fits them."""

import functools
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import re2

from rocsmith.findings import catalogue
from rocsmith.knowledge import known

_KNOWN: Mapping[str, Any] = known("triage/components.yaml")
_COMPONENTS = _KNOWN["libraries"] | _KNOWN["applications"]


@functools.cache
def _patterns() -> re2.Set:
    patterns = re2.Set.SearchSet()
    for each in _COMPONENTS.values():
        patterns.Add(each["shown_by"].encode())
    patterns.Compile()
    return patterns


def _shown_in(data: bytes) -> list[str]:
    found = _patterns().Match(data) or ()
    return [name for index, name in enumerate(_COMPONENTS) if index in found]


class ComponentFinder:
    def __init__(self) -> None:
        self._shown: set[str] = set()

    def read(self, data: bytes) -> None:
        self._shown |= set(_shown_in(data))

    def of_line(self, line: str, *, else_miopen: bool) -> str | None:
        """`else_miopen` is for a failed compile or solver, which MIOpen logs over many lines."""
        own = _shown_in(line.encode())
        others = ["MIOpen"] * else_miopen + list(_KNOWN["applications"])
        return next(iter(own + [name for name in others if name in self._shown]), None)

    def advice(self, code: str, line: str, component: str | None, target: str | None) -> str:
        fitting = (
            each
            for each in _KNOWN["advice"]
            if each["code"] == code
            and re.search(each.get("line", ""), line)
            and ("in" not in each or each["in"] in self._shown)
        )
        better = {key: text for key, text in next(fitting, {}).items() if key in {"fix", "user"}}
        return replace(catalogue()[code], **better).advice(component, target)

    @property
    def logging(self) -> str:
        """The variables that make the log's components say more."""
        own = (each.get("logging") for name, each in _COMPONENTS.items() if name in self._shown)
        return " ".join(dict.fromkeys(filter(None, (_KNOWN["logging"], *own))))
