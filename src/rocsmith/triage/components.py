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
    for facts in _COMPONENTS.values():
        patterns.Add(facts["shown_by"].encode())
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
        """Return the component that a line is from, or else the application that the log shows.

        With `else_miopen`, MIOpen is preferred to that: it logs a failed compile over many lines.
        """
        own = _shown_in(line.encode())
        others = list(_KNOWN["applications"])
        if else_miopen:
            others.insert(0, "MIOpen")
        return next(iter(own + [name for name in others if name in self._shown]), None)

    def advice(self, code: str, line: str, component: str | None, target: str | None) -> str:
        """Return the advice from components.yaml that fits, or else the catalogue's."""
        fitting = (
            entry
            for entry in _KNOWN["advice"]
            if entry["code"] == code
            and re.search(entry.get("line", ""), line)
            and ("in" not in entry or entry["in"] in self._shown)
        )
        better = {key: text for key, text in next(fitting, {}).items() if key in {"fix", "user"}}
        return replace(catalogue()[code], **better).advice(component, target)

    @property
    def logging(self) -> str:
        """The environment variables that turn on logging in the log's components."""
        own = (facts.get("logging") for name, facts in _COMPONENTS.items() if name in self._shown)
        return " ".join(dict.fromkeys(filter(None, (_KNOWN["logging"], *own))))
