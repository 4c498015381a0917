"""The suites and the faults that have been traced in them, from the YAML beside this file."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import yaml
from pydantic import TypeAdapter

_HERE = Path(__file__).parent
TOP = _HERE.parent
LOCK = TOP / "tests/tools/lockfiles/programs.lock"


@dataclass(frozen=True)
class Suite:
    name: str
    title: str
    kind: Literal["gtest", "rocblas", "ggml"]
    root: str
    """A root of LOCK."""
    folder: str
    """The folder of its programs."""
    programs: str
    """A pattern for the programs' names."""
    targets: tuple[str, ...]
    shared: int
    """How many tests every target runs."""
    own: int
    """How many further tests each target runs, which no other does."""
    options: tuple[str, ...] = ()
    only: tuple[str, ...] = ()
    """Patterns for "PROGRAM: TEST". If there are any, the sample has only tests that match one."""
    leave_out: tuple[str, ...] = ()
    always: tuple[str, ...] = ()
    """Tests that every target runs besides the sample, as they show a known fault."""
    environment: Mapping[str, str] = field(default_factory=dict)

    def admits(self, test: str) -> bool:
        def matches(patterns: tuple[str, ...]) -> bool:
            return any(re.search(pattern, test) for pattern in patterns)

        return (matches(self.only) or not self.only) and not matches(self.leave_out)


@dataclass(frozen=True)
class Fault:
    """A fault of a subject, which explains some failures."""

    title: str
    """Its heading in docs/suites.md."""
    suites: tuple[str, ...]
    shows_as: str
    """A pattern for a failed test's "NAME: MESSAGE", or for a finding's "CODE: DETAIL"."""
    targets: tuple[str, ...] = ()
    """Empty for every target."""

    def explains(self, suite: str, target: str, failure: str) -> bool:
        is_here = suite in self.suites and (target in self.targets or not self.targets)
        return is_here and bool(re.search(self.shows_as, failure, re.DOTALL))


def suites() -> list[Suite]:
    return TypeAdapter(list[Suite]).validate_python(_read("suites.yaml"))


def faults() -> list[Fault]:
    return TypeAdapter(list[Fault]).validate_python(_read("faults.yaml"))


def _read(name: str) -> object:
    return yaml.safe_load((_HERE / name).read_text())
