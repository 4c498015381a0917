"""Deciding whether a HIP call that returned an error is a fault, or normal for a sound program."""

import functools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rocsmith.findings import Finding, Severity, finding
from rocsmith.knowledge import known
from rocsmith.subjects.contents import is_rocm_library

ERRORS: Mapping[str, Any] = known("device/hip_errors.yaml")
MEMORY_FAULT = "memory-access-fault"


@dataclass(frozen=True)
class Rule:
    """What an error from some HIP functions means. hip_calls.yaml explains the fields."""

    names: str
    severity: Severity | None = None
    in_rocm: bool = False
    code: str = "call-refused"
    pointers: Sequence[int] = ()
    size: int | None = None
    retried_with: Sequence[int] | None = None


@functools.cache
def functions() -> Sequence[str]:
    """Return the names of the slots of HIP's dispatch table."""
    return tuple(known("device/hip_functions.yaml"))


@functools.cache
def _rules() -> Sequence[Rule]:
    return [Rule(**fields) for fields in known("device/hip_calls.yaml")]


@functools.cache
def _rule_for(name: str) -> Rule:
    return next(rule for rule in _rules() if re.search(rule.names, name))


def error_name(status: int) -> str:
    return str(ERRORS["names"].get(status, f"error {status}"))


@dataclass(frozen=True)
class Call:
    """A call of one of HIP's functions."""

    slot: int
    arguments: Sequence[int]
    """The first six integer or pointer arguments. Any beyond the function's own are garbage."""

    @property
    def name(self) -> str:
        names = functions()
        return names[self.slot] if self.slot < len(names) else f"HIP's function {self.slot}"

    @property
    def rule(self) -> Rule:
        return _rule_for(self.name)

    @property
    def attempt(self) -> tuple[object, ...] | None:
        """The key that a retry of this call would share, or None if a retry does not excuse it."""
        if (same := self.rule.retried_with) is None:
            return None
        return (self.rule.names, *(self.arguments[index] for index in same))

    def refused(self, status: int, caller: str, target: str) -> Finding | None:
        """Return the finding for an error, or None if it is harmless. `caller` is a file's path."""
        rule, error = self.rule, error_name(status)
        if not rule.severity or error in ERRORS["other_cause"] or self._has_nothing_to_do():
            return None
        if is_rocm_library(caller) and not rule.in_rocm:
            return None
        code, severity = rule.code, rule.severity
        if code == MEMORY_FAULT and error not in ERRORS["bad_memory"]:
            code = Rule.code
        if error == "hipErrorNotSupported" and rule.code == Rule.code:
            severity = "warning"  # That is how a program learns that the card lacks a feature.
        detail = f"{caller} called {self._described()}, and HIP refused it with {error}."
        return finding(code, detail, target=target, severity=severity)

    def with_strays(self, strays: Sequence[int], target: str) -> Finding | None:
        """Return a finding if the call uses one of the stray pointers among its arguments.

        `strays` has the indexes of those that point to freed memory, or past a buffer's end.
        """
        if self._has_nothing_to_do() or set(strays).isdisjoint(self.rule.pointers):
            return None
        detail = f"{self._described()} was given a pointer that is in no live allocation."
        return finding(MEMORY_FAULT, detail, target=target)

    def _has_nothing_to_do(self) -> bool:
        """Whether it moves no bytes, or frees a null pointer."""
        if self.rule.size is not None:
            return not self.arguments[self.rule.size]
        return "Free" in self.name and not self.arguments[0]

    def _described(self) -> str:
        if self.rule.size is None:
            return self.name
        return f"{self.name} for {self.arguments[self.rule.size]:,} bytes"
