"""A program is kernels with their inputs. Each work-item writes one 64-bit slot for each result."""

from dataclasses import dataclass, field, replace

import numpy as np

from tests.interpreter.oracles.machines import ALL

GROUP_SIZE = 128


@dataclass(frozen=True)
class Result:
    name: str
    type: str
    ulps: int = 0


@dataclass(frozen=True, eq=False)
class Kernel:
    name: str
    body: str
    """C++ that reads this work-item's row of inputs as `in`, and writes its results to `out`."""
    inputs: np.ndarray
    """A row of 64-bit words for each work-item."""
    results: tuple[Result, ...]
    on: frozenset[str] = ALL
    waves: tuple[int, ...] = (32, 64)
    uniform: bool = False
    """Whether each work-item is a group of its own, so that its inputs are in scalar registers."""
    functions: str = ""
    """Declarations that the body needs."""
    expected: np.ndarray | None = None
    """The outputs, for a kernel that the host does not run."""

    @property
    def group_size(self):
        return 1 if self.uniform else GROUP_SIZE

    @property
    def output_shape(self):
        return len(self.inputs), len(self.results)

    @property
    def source(self):
        item = "group_id()" if self.uniform else f"group_id() * {GROUP_SIZE} + local_id()"
        return f"""
BEGIN_FUNCTIONS
{self.functions}
END_FUNCTIONS
KERNEL({self.name}) {{
const u32 item = {item};
const u64 *in = inputs + item * {self.inputs.shape[1]};
u64 *out = outputs + item * {len(self.results)};
{self.body}
}}
"""


@dataclass(frozen=True, eq=False)
class Program:
    name: str
    kernels: tuple[Kernel, ...]
    options: tuple[str, ...] = ()
    """For the device's compiler."""
    device_libraries: bool = False
    descriptor: dict[str, int] = field(default_factory=dict)
    """Fields of each kernel's descriptor to set, which the compiler has no option for."""
    depends_on_wave: bool = False

    def on(self, machine):
        """Return the program with only the kernels that a machine can run."""
        kernels = (
            kernel
            for kernel in self.kernels
            if machine.processor in kernel.on and machine.wave in kernel.waves
        )
        return replace(self, kernels=tuple(kernels))

    @property
    def source(self):
        return "".join(kernel.source for kernel in self.kernels)
