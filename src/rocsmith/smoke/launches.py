"""A recipe's own tests: its programs and code objects, on the virtual device."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath

from rocsmith import progress
from rocsmith.device import virtual
from rocsmith.errors import BuildError
from rocsmith.formats import code_objects
from rocsmith.roots.machine import Machine
from rocsmith.roots.subject import Subject
from rocsmith.smoke import cpu, hardware
from rocsmith.smoke.cases import TIMEOUT_SECONDS, Case, Run, judge, run_probe
from rocsmith.smoke.numerics import Job
from rocsmith.smoke.suite import Device, on_device
from rocsmith.spec.recipe import LIBRARIES
from rocsmith.spec.targets import Target, Targets
from rocsmith.spec.workloads import Workload

_TESTS = "/tmp/tests"


def run_program(
    machine: Machine,
    subject: Subject,
    target: Target,
    name: str,
    script: str,
    *,
    prefix: str,
    files: Path,
) -> Case:
    """`files` holds the recipe's test part."""
    libraries = f"{prefix}/{LIBRARIES}"
    variables = {"TESTS": _TESTS, "PREFIX": prefix, "LIBDIR": LIBRARIES, "GFX": target.name}
    variables["LD_LIBRARY_PATH"] = f"{libraries}/{target.name}:{libraries}"
    sandbox = virtual.with_device(machine, subject, target.as_sold())
    sandbox = sandbox.bind(files, _TESTS).setting(variables)
    with progress.step(f"{target} {name}"), machine.scratch() as scratch:
        command = ["sh", "-euc", script]
        done, seen = run_probe(sandbox, command, target, scratch / "trace", TIMEOUT_SECONDS)
    # A program has no passes, and does not say when it is done.
    seen = replace(seen, finished=True, launches={"": sum(seen.launches.values())})
    return judge(name, target, [Run(f"{name} on {target}", done, seen)])


def run_modules(
    machine: Machine,
    subject: Subject,
    target: Target,
    name: str,
    pattern: str,
    *,
    workload: Workload,
    table: Targets,
    twins: Mapping[str, Path],
    device: Device,
) -> Iterator[Case]:
    """One case for each code object, on a device with the xnack setting that it was built for.

    The CPU executes those that have a twin with IR, which is found by the file's name.
    """
    if not (paths := subject.tree.glob(pattern)):
        raise BuildError(f'The test {name} runs "{pattern}", which matches no file.')
    for path in map(PurePosixPath, paths):
        codes = code_objects.in_file(subject.tree.host(str(path)), table.by_elf_machine)
        xnack = next((code.xnack for code in codes if code.is_for(target)), None)
        if device == "gpu" and xnack is not None:
            continue  # A real card has one setting, which the driver chooses.
        own = replace(target, xnack=target.xnack if xnack is None else xnack)
        sandbox = on_device(machine, subject, own, device)
        title = f"{name.partition('.')[0]}.{path.stem}"
        job = Job(machine, subject, target, title, workload, TIMEOUT_SECONDS, str(path))
        if device == "gpu":
            yield hardware.measure(job, sandbox)
        elif device == "cpu" and path.name in twins:
            yield from cpu.execute(job, sandbox, twins[path.name])
        else:
            yield judge(title, target, [job.run(sandbox, "launching")])
