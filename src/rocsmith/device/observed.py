"""What the processes of one run did with the GPU."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from rocsmith.device.kernels import Kernel
from rocsmith.device.refusals import Explainer
from rocsmith.findings import Finding
from rocsmith.results.cases import Compile
from rocsmith.results.verdict import Level
from rocsmith.spec.targets import Target


@dataclass(frozen=True)
class Saved:
    """A result that the probe has written to a file."""

    name: str
    file: str
    pass_: str
    solver: int | None
    kernels: tuple[str, ...]
    """The names of the kernels that were launched since its pass or its solver began."""


class Place(NamedTuple):
    """An offset in a test framework's journal, which tells the test that was running."""

    journal: str
    offset: int


@dataclass
class Sighting:
    """One occurrence of an error."""

    found: Finding
    about: str
    place: Place | None
    was_noticed: bool = False
    """Whether HIP returned it as a status, and the program read that."""
    is_fatal: bool = False
    """Whether it ended its process."""

    @property
    def key(self) -> tuple[str, str]:
        return self.found.code, self.about


@dataclass
class Trace:
    level: Level
    cards: tuple[Target, ...]
    """The machine's cards. The last is the one under test."""
    used_subject: bool = True
    """False if the subject was watched, and no process has loaded or opened any of its files."""
    launches: Counter[str] = field(default_factory=Counter)
    """By the kernel's name. The runtime's own copy and fill kernels do not count."""
    launches_by_card: Counter[int] = field(default_factory=Counter)
    """By the index in `cards`."""
    kernels: dict[int, Kernel] = field(default_factory=dict)
    """The kernels that reached the virtual GPU, by their keys."""
    compiles: Counter[Compile] = field(default_factory=Counter)
    failed_compiles: dict[Compile, str] = field(default_factory=dict)
    """The compiler's messages for each compile that failed."""
    libraries: dict[str, None] = field(default_factory=dict)
    """The path of each program and library in a process that had HIP, in the order of loading."""
    launchers: set[str] = field(default_factory=set)
    """Those of `libraries` that launched a kernel."""
    runtimes: dict[tuple[str, ...], dict[str, str]] = field(default_factory=dict)
    """The libraries and the HSA_ variables of each process that opened the virtual GPU."""
    device: str = ""
    """The target as the runtime names it."""
    faults: dict[tuple[str, str], Finding] = field(default_factory=dict)
    """The first finding for each (code, kernel or file)."""
    from_zeros: set[tuple[str, str]] = field(default_factory=set)
    """The keys of the `faults` that an uncomputed result, which reads as zero, could explain."""
    refusals: list[Finding] = field(default_factory=list)
    """Modules that did not load. That is normal when Tensile tries one variant after another."""
    died_launching: str = ""
    """The file whose kernel a process was launching for the first time when it ended."""
    explainer: Explainer | None = None
    unmodelled: str = ""
    """What a process asked of the virtual GPU that it cannot do."""
    missing_file: str = ""
    """The last file of the driver's topology that a process asked for and did not find."""
    out_of_memory: int | None = None
    """The size of the last allocation that the device could not hold."""
    lacked_addresses: bool = False
    """Whether the host refused the addresses for a buffer that the card could hold."""
    child_signal: int | None = None
    """The signal of the first child process that was seen to crash."""

    # These tell what happened during which test.
    sightings: list[Sighting] = field(default_factory=list)
    """The errors among `faults`: each time during a test, and otherwise the first time."""
    warned: dict[tuple[str, str], Place] = field(default_factory=dict)
    """Where each of the other `faults` was first seen."""
    first_launches: dict[str, Place] = field(default_factory=dict)
    """By the journal's name."""
    stopped: dict[Place, str] = field(default_factory=dict)
    """Why the virtual GPU could not go on."""
    executing: set[Place] = field(default_factory=set)
    """Where the processes were that ended while a kernel was executed."""

    # Only the interpreter fills these.
    executions: Counter[str] = field(default_factory=Counter)
    """By the kernel's name."""
    instructions: int = 0
    """How many instructions were executed. Each counts once for a whole wave."""
    skipped: dict[str, str] = field(default_factory=dict)
    """The unmodelled feature that stopped each kernel, by the kernel's name."""
    is_over_budget: bool = False
    still_executing: Kernel | None = None
    wave_events: set[str] = field(default_factory=set)
    """The kinds of fault that waves have shown."""

    # Only the probe fills these.
    started: bool = False
    finished: bool = False
    failed_call: str | None = None
    passes: dict[str, bool] = field(default_factory=dict)
    """Whether each pass launched a kernel."""
    saved: list[Saved] = field(default_factory=list)
