"""What a project's build files say, in the project's own spelling."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Guess:
    key: str
    value: str
    reason: str
    """The file that the value is from, or why it was chosen."""


@dataclass(frozen=True)
class Use:
    """A library, a program or a Python distribution that a project looks for."""

    name: str
    kind: Literal["library", "program", "python"] = "library"
    components: tuple[str, ...] = ()
    is_required: bool = True
    at_run_time: bool = True


@dataclass
class Description:
    system: Literal["cmake", "meson", "python"]
    file: str
    candidates: list[Guess] = field(default_factory=list)
    """Values for the name, version, license, summary, homepage and maintainer, the best first."""
    options: list[Guess] = field(default_factory=list)
    environment: list[Guess] = field(default_factory=list)
    uses: list[Use] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    declares_project: bool = True
    per_target: bool = False
    compiles_with_hipcc: bool = False
    """Whether hipcc is its C++ compiler."""
    version_variables: tuple[str, ...] = ()
    """Variables that tell its build the version, which it would otherwise ask git for."""

    def offer(self, key: str, value: object, origin: str) -> None:
        if isinstance(value, str) and value.strip():
            self.candidates.append(Guess(key, value.strip(), f"from {origin}"))
