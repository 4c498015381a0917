"""A case: one workload or program on one target."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, Self

from rocsmith.findings import Finding, ranked
from rocsmith.hashing import digest
from rocsmith.results import verdict
from rocsmith.results.rows import Row
from rocsmith.results.verdict import Evidence, Observed, Status


@dataclass(frozen=True)
class Compile:
    """A kernel that was compiled at run time."""

    by: str
    """The file name of the library or program that asked for it."""
    source: str


@dataclass(frozen=True)
class KernelUse:
    name: str
    how: str
    """On the CPU "executed", or "skipped" if it could not be. Otherwise "launched"."""
    launches: int
    substitutions: tuple[str, ...] = ()
    """The intrinsics that were replaced. Only stored reports of kernels run from IR have any."""
    reason: str = ""
    """Why it was skipped."""


@dataclass(frozen=True)
class Comparison:
    """How far one solver's result is from its reference."""

    stage: str
    """The pass, such as forward."""
    solver: str
    tensor: str
    error: float
    """The error of the worst element, as a multiple of its tolerance."""


@dataclass(frozen=True)
class OtherCard:
    """A card that the machine had beside the one under test."""

    device: str
    launches: int
    """How many of the case's launches went to it."""


@dataclass(frozen=True)
class Case:
    """What was observed in a run. `status`, `evidence` and `reason` are derived from that."""

    workload: str
    target: str
    observed: Observed = field(default_factory=Observed)
    status: Status = field(init=False, default="not-run")
    evidence: Evidence = field(init=False, default="none")
    compiles: int = 0
    launches: int = 0
    device: str = ""
    """The target with its features and compute units."""
    kernel_db: bool = True
    """False if the subject's kernel databases were hidden."""
    reason: str = field(init=False, default="")
    """Why it was not run or only sampled, or why the failure is a known limit, or a note."""
    sampled: bool = False
    """True if only the memory accesses of some work-groups were checked, and no result."""
    kernels: tuple[KernelUse, ...] = ()
    comparisons: tuple[Comparison, ...] = ()
    findings: tuple[Finding, ...] = ()
    log: str = ""
    is_program: bool = False
    """False for a workload."""
    exit_status: int | None = None
    """A program's exit status: None if time ran out, or 128 plus the number of a signal."""
    libraries: tuple[str, ...] = ()
    """The paths of the ROCm libraries that were loaded, and of the `launchers`."""
    launchers: tuple[str, ...] = ()
    """The paths of the files that launched kernels."""
    compiled: tuple[Compile, ...] = ()
    """The kernels that a program compiled at run time."""
    solvers: tuple[str, ...] = ()
    """The solvers that MIOpen found to apply to the case's convolutions."""
    machine_code: str = ""
    """A digest of the names and the machine code of the kernels that were launched."""
    instructions: int = 0
    """How many instructions the interpreter executed. Each counts once for a whole wave."""
    tests: tuple[Row, ...] = ()
    """The tests that a program has reported, through its framework or as JUnit XML."""

    beside: tuple[OtherCard, ...] = ()
    """The machine's other cards, in the driver's order. The one under test came last."""

    def __post_init__(self) -> None:
        derived = verdict.of_case(
            self.observed, self.findings, self.launches, self.instructions, self.tests
        )
        for name, value in vars(derived).items():
            object.__setattr__(self, name, value)

    def observing(self, **changes: Any) -> Self:
        """Return a copy with some fields of `observed` changed."""
        return replace(self, observed=replace(self.observed, **changes))

    def noting(self, *notes: str) -> Self:
        """Return a copy with notes added. Empty ones are skipped."""
        return self.observing(notes=(*self.observed.notes, *filter(None, notes)))

    def with_findings(self, *more: Finding) -> Self:
        return replace(self, findings=ranked([*self.findings, *more]))


def joined(cases: Sequence[Case]) -> Case:
    """Return one case for several runs of a workload, each of which must pass.

    It has the level of the last run. The runs compile the same kernels, so those count once.
    """
    if len(cases) == 1:
        return cases[0]
    lacking = (case.observing(used_subject=True, notes=()) for case in cases)
    observed = replace(
        cases[-1].observed,
        completed=all(case.observed.completed for case in cases),
        used_subject=any(case.observed.used_subject for case in cases),
        obstacle=next((case.reason for case in lacking if case.status == "not-run"), ""),
        notes=tuple(dict.fromkeys(note for case in cases for note in case.observed.notes)),
    )
    return replace(
        cases[-1],
        observed=observed,
        compiles=max(case.compiles for case in cases),
        launches=sum(case.launches for case in cases),
        beside=tuple(
            replace(
                card, launches=sum(case.beside[index].launches for case in cases if case.beside)
            )
            for index, card in enumerate(cases[-1].beside)
        ),
        instructions=sum(case.instructions for case in cases),
        kernels=tuple(chain.from_iterable(case.kernels for case in cases)),
        comparisons=tuple(chain.from_iterable(case.comparisons for case in cases)),
        tests=tuple(chain.from_iterable(case.tests for case in cases)),
        findings=ranked(found for case in cases for found in case.findings),
        log="".join(case.log for case in cases),
        libraries=tuple(sorted({path for case in cases for path in case.libraries})),
        launchers=tuple(sorted({path for case in cases for path in case.launchers})),
        solvers=tuple(sorted({name for case in cases for name in case.solvers})),
        machine_code=digest([case.machine_code for case in cases]),
    )
