"""The protocol of a library that rocsmith runs workloads through, and audits."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from rocsmith.errors import UsageError
from rocsmith.findings import Finding
from rocsmith.libraries.tensile import TensileLayout
from rocsmith.spec.targets import Target
from rocsmith.spec.workloads import Workload
from rocsmith.subjects.sandbox import Sandbox
from rocsmith.subjects.scope import Scope
from rocsmith.subjects.subject import Subject


@dataclass(frozen=True)
class Mode:
    """One way to run a workload through a library. Each runs in a process of its own."""

    name: str
    """The value of the probe's option `find`."""
    title: str
    environment: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Solver:
    """One of a library's algorithms for a workload."""

    name: str
    rounds_each_term: bool = False
    """Whether it keeps its sums in the workload's type, which takes a wider tolerance."""


@dataclass(frozen=True)
class LogRules:
    """How to switch a library's log on, and which of its lines matter."""

    for_workloads: Mapping[str, str] = field(default_factory=dict)
    """The variables that the probe runs with."""
    for_programs: Mapping[str, str] = field(default_factory=dict)
    """The variables that a user's program runs with, unless the user has set them."""
    forced: Mapping[str, str] = field(default_factory=dict)
    """The variables that a user's program always runs with."""
    error: re.Pattern[str] | None = None
    """Matches a line that reports an error, after which the library may carry on."""
    chatter: re.Pattern[str] | None = None
    """Matches a line that never shows a fault, with its newline."""
    workload: re.Pattern[bytes] | None = None
    """Matches the text with which the library logs a workload that it was given."""


class Library(Protocol):
    """A library subclasses this, and overrides the defaults that do not fit it."""

    name: str
    """The name in messages, such as "rocBLAS"."""
    stem: str
    """The file's name up to ".so", such as "librocblas"."""
    probe: str
    """The module of the probe that calls the library. `device/binaries.py` builds it."""
    data_files: str
    """A regular expression for the paths of the library's own data files."""
    borrowed_files: str | None = None
    """A regular expression for other packages' files that it reads, such as headers."""
    tensile: TensileLayout | None = None
    log: LogRules = LogRules()
    failed_calls: Mapping[str, str] = {}
    """Finding codes for failed calls of the probe, by the start of the function's name."""
    needs_its_compiles: bool = False
    """Whether a failed run-time compile is a fault. Some libraries compile to test a feature."""
    loads_runtime: bool = False
    """Whether the self-test loads HIP through this library, whose RPATH may be what finds it."""

    # Finding it

    def find(self, subject: Subject) -> str | None:
        """Return the library's path in a subject, if the subject has it."""
        return subject.library(self.stem)

    def require(self, subject: Subject) -> str:
        """Return the library's path in a subject, or raise UsageError."""
        if path := self.find(subject):
            return path
        raise UsageError(
            f"{subject.name} has no {self.stem}.",
            fix="Name its prefix, or name the root that has it with --base.",
        )

    # Workloads

    def runs(self, workload: Workload) -> bool:
        """Whether a workload is meant for this library."""

    def supports(self, subject: Subject, target: Target, workload: Workload) -> bool:
        """Return False if the subject's build leaves the target or the workload to another."""
        return True

    def modes(self, workload: Workload) -> Sequence[Mode]:
        """Return the ways to run a workload when its kernels are only launched."""

    def computing_mode(self, workload: Workload) -> Mode:
        """Return the way to run a workload when its results are compared."""
        return self.modes(workload)[0]

    def without_kernel_db(self, subject: Subject, sandbox: Sandbox) -> Sandbox:
        """Hide the precompiled kernels that the library could also compile at run time."""
        return sandbox

    # Solvers, from the log

    def narrowest_type(self, target: Target, workload: Workload) -> str:
        """Return the type that the library may round a workload's inputs to, by design."""
        return workload.dtype

    def solvers_run(self, log: str) -> Mapping[int | None, Solver]:
        """Return a computing run's solvers by the probe's numbers, with None for no number."""
        return {None: Solver(self.name)}

    def solvers_missed(self, log: str) -> set[str]:
        """Return the solvers that the library can pick, but that a computing run left out."""
        return set()

    def solvers_applied(
        self, case: str, target: Target, logs: Sequence[str]
    ) -> tuple[set[str], list[Finding]]:
        """Return the solvers that applied to a case's problems, and findings about them."""
        return set(), []

    # The audit. It checks the linking and the device code of every library, and `tensile`.

    def audit(self, scope: Scope) -> Iterable[Finding]:
        """Run the checks that only this library needs. The subject has the library."""
        return ()

    def audit_databases(self, scope: Scope) -> Iterable[Finding]:
        """Run the part of `audit` that a smoke test adds, as no run shows a stale database."""
        return ()

    def data_folders(self, subject: Subject) -> Sequence[str]:
        """Return the folders that the library loads data from, apart from Tensile's."""
        return ()
