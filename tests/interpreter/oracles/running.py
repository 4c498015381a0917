"""Running kernels on the interpreter, as `rocsmith run --device cpu` runs any program."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rocsmith.check.running.programs import OUT, Program, run_program
from rocsmith.device.testbed import Testbed
from tests.interpreter.oracles.building import Expected, launch_line
from tests.interpreter.oracles.comparing import mismatches
from tests.interpreter.oracles.model import Kernel

_TIMEOUT_SECONDS = 600


@dataclass(frozen=True)
class Launch:
    kernel: Kernel
    code_object: Path
    expected: Expected


def launches(builder, programs, machine):
    """Compile programs for a machine and for the host. Return a launch for each kernel."""
    found = []
    for program in programs:
        if kernels := program.on(machine).kernels:
            code, expected = (
                builder.code_object(program, machine),
                builder.expected(program, machine.wave),
            )
            found += [Launch(kernel, code, expected[kernel.name]) for kernel in kernels]
    return found


@dataclass(frozen=True)
class Runner:
    bed: Testbed
    drivers: Path
    timeout: float = _TIMEOUT_SECONDS

    def faults(self, pending):
        """Run launches, and return a line for each wrong result and each kernel that stopped."""
        lines = []
        while pending:
            case, outputs = self.run(pending)
            for launch, words in zip(pending, outputs, strict=False):
                lines += mismatches(launch.kernel, words, launch.expected)
            if case.status != "pass" or len(outputs) < len(pending):
                stopped = pending[min(len(outputs), len(pending) - 1)].kernel.name
                said = " ".join(finding.message for finding in case.findings)
                lines.append(f"{stopped}: {case.status}. {case.reason} {said}")
            pending = pending[len(outputs) + 1 :]
        return lines

    def run(self, pending):
        """Return the case of one process, and the outputs of the launches that it finished."""
        runs = Counter()
        with self.bed.cache.scratch() as folder:
            with (folder / "launches").open("w") as listed:
                for number, launch in enumerate(pending):
                    # A kernel that runs again is loaded again, so that it is decoded again.
                    code = folder / f"{launch.code_object.parent.name}-{runs[launch.kernel]}.co"
                    runs[launch.kernel] += 1
                    if not code.exists():
                        code.hardlink_to(launch.code_object)
                    launch.kernel.inputs.tofile(folder / f"{number}.in")
                    paths = (
                        f"{OUT}/{name}" for name in (code.name, f"{number}.in", f"{number}.out")
                    )
                    listed.write(launch_line(launch.kernel, *paths))
            command = ("./device_driver", f"{OUT}/launches")
            program = Program(command, folder=self.drivers, timeout=self.timeout)
            case = run_program(self.bed, program, "cpu", folder)
            outputs = [
                np.fromfile(path, np.uint64).reshape(launch.kernel.output_shape)
                for number, launch in enumerate(pending)
                if (path := folder / f"{number}.out").exists()
            ]
        return case, outputs
