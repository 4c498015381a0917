"""Compiling programs for a machine, and running them on the host for their expected results."""

import hashlib
import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from rocsmith.engine.keys import fingerprint
from rocsmith.hashing import digest, sha256
from tests.interpreter.oracles.machines import RDNA
from tests.stacks import StackUnderTest
from tests.support import LIBRARIES

_NATIVE = Path(__file__).parent / "native"
_DRIVERS = f"""
    clang-22 -O1 -D__HIP_PLATFORM_AMD__ /src/device_driver.c -lamdhip64 \\
        -Wl,-rpath,{LIBRARIES} -o device_driver
    clang++-22 -x hip --cuda-host-only -nogpulib -c /src/fp8.hip
    clang-22 -O1 -c /src/host_driver.c
    clang++-22 -rdynamic host_driver.o fp8.o -o host_driver
"""
_LANGUAGE = ("-std=c++20", "-w", "-fwrapv", "-ffp-contract=off", "-fno-strict-aliasing")
# Without optimisation, the host's results owe nothing to the passes that the device's code goes
# through. Halves must be rounded after each operation, as they are on the device.
_HOST = ("-O0", "-Xclang", "-ffloat16-excess-precision=none", "-shared", "-fPIC")
_DEVICE = ("-O2", "-x", "hip", "--cuda-device-only", "-nogpuinc", "-fno-math-errno", "-S")
# For gfx803, flushing is the default. A program's own options come later, and so override this.
_DEVICE += ("-fno-gpu-flush-denormals-to-zero",)


def launch_line(kernel, code, inputs, outputs):
    """Return a line of the list that the drivers read. The paths are those in the sandbox."""
    items, results = kernel.output_shape
    grid = f"{items // kernel.group_size} {kernel.group_size}"
    files = f"{inputs} {kernel.inputs.nbytes} {outputs} {8 * items * results}"
    return f"{code} {kernel.name} {grid} {files}\n"


@dataclass(frozen=True)
class Expected:
    words: np.ndarray
    specified: np.ndarray


@dataclass(frozen=True)
class Builder:
    stack: StackUnderTest

    @cached_property
    def drivers(self):
        def make(folder):
            self._run(folder, ["sh", "-euc", _DRIVERS])

        return self._cached(make, _DRIVERS)

    def code_object(self, program, machine):
        """Return the path of a program's code object. Its assembly lies beside it."""
        source = program.on(machine).source
        wave = ["-mwavefrontsize64"] if machine.wave == 64 and machine.processor in RDNA else []
        common = ["clang++-22", "-mcode-object-version=6", *wave]
        compiling = [*common, *_LANGUAGE, *_DEVICE, f"--offload-arch={machine.architecture}"]
        compiling += [f"-DWAVE={machine.wave}", "-include", "/src/device.h", *program.options]
        if not program.device_libraries:
            compiling.append("-nogpulib")
        assembling = [*common, "--target=amdgcn-amd-amdhsa", f"-mcpu={machine.architecture}"]

        def make(folder):
            (folder / "program.hip").write_text(source)
            self._run(folder, [*compiling, "program.hip", "-o", "program.s"])
            assembly = (folder / "program.s").read_text()
            for name, value in program.descriptor.items():
                assembly = re.sub(rf"(\.amdhsa_{name}) \d+", rf"\1 {value}", assembly)
            (folder / "program.s").write_text(assembly)
            self._run(folder, [*assembling, "-nogpulib", "program.s", "-o", "program.co"])

        return self._cached(make, source, compiling, program.descriptor) / "program.co"

    def expected(self, program, wave):
        """Return what each kernel must write, by its name."""
        found = {
            kernel.name: Expected(kernel.expected, np.full(kernel.output_shape, True))
            for kernel in program.kernels
            if kernel.expected is not None
        }
        if on_host := tuple(kernel for kernel in program.kernels if kernel.expected is None):
            wave = wave if program.depends_on_wave else 64
            folder = self._run_on_host(replace(program, kernels=on_host), wave)
            for kernel in on_host:
                written = np.fromfile(folder / f"{kernel.name}.out", np.uint64)
                words, unspecified = written.reshape(2, *kernel.output_shape)
                found[kernel.name] = Expected(words, unspecified == 0)
        return found

    def _run_on_host(self, program, wave):
        compiling = ["clang++-22", *_LANGUAGE, *_HOST, f"-DWAVE={wave}", "-include", "/src/host.h"]
        drivers = self.drivers

        def make(folder):
            (folder / "program.cpp").write_text(program.source)
            self._run(folder, [*compiling, "program.cpp", "-o", "program.so"])
            with (folder / "launches").open("w") as launches:
                for kernel in program.kernels:
                    files = f"{kernel.name}.in", f"{kernel.name}.out"
                    kernel.inputs.tofile(folder / files[0])
                    launches.write(launch_line(kernel, "./program.so", *files))
            sandbox = self._sandbox(folder).bind(drivers, "/drivers")
            sandbox.run(["/drivers/host_driver", "launches"], cwd="/out").check(program.name)

        inputs = [hashlib.sha256(kernel.inputs.tobytes()).hexdigest() for kernel in program.kernels]
        return self._cached(make, program.source, compiling, inputs)

    @cached_property
    def _tools(self):
        return self.stack.sandbox("build").bind(_NATIVE, "/src")

    @cached_property
    def _key(self):
        sources = [sha256(path) for path in sorted(_NATIVE.iterdir())]
        return digest(sources, fingerprint(self.stack.lock.root("build")))

    def _sandbox(self, folder):
        return self._tools.bind(folder, "/out", writable=True)

    def _run(self, folder, command):
        self._sandbox(folder).run(command, cwd="/out").check("Compiling an oracle")

    def _cached(self, make, *material):
        return self.stack.services.cache.entry("device", digest(self._key, *material), make)
