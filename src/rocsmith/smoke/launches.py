"""A recipe's own tests: its programs and code objects, on the virtual device."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from rocsmith import progress
from rocsmith.device import virtual
from rocsmith.errors import BuildError
from rocsmith.formats import code_objects
from rocsmith.roots.machine import Machine
from rocsmith.roots.sandbox import Sandbox
from rocsmith.roots.subject import Subject
from rocsmith.smoke.cases import TIMEOUT_SECONDS, Case, Run, judge, run_probe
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
    run = _run(machine, sandbox, ["sh", "-euc", script], target, name)
    # A program has no passes, and does not say when it is done.
    seen = replace(run.trace, finished=True, launches={"": sum(run.trace.launches.values())})
    return judge(name, target, [replace(run, trace=seen)])


def run_modules(
    machine: Machine,
    subject: Subject,
    target: Target,
    name: str,
    pattern: str,
    *,
    workload: Workload,
    table: Targets,
) -> Iterator[Case]:
    """One case for each code object, on a device with the xnack setting that it was built for."""
    if not (paths := subject.tree.glob(pattern)):
        raise BuildError(f'The test {name} runs "{pattern}", which matches no file.')
    for path in paths:
        codes = code_objects.in_file(subject.tree.host(path), table.by_elf_machine)
        xnack = next((code.xnack for code in codes if code.is_for(target)), None)
        device = replace(target, xnack=target.xnack if xnack is None else xnack)
        sandbox = virtual.with_device(machine, subject, device.as_sold())
        title = f"{name.partition('.')[0]}.{PurePosixPath(path).stem}"
        command = [*virtual.probe_command(subject, workload), f"module={path}"]
        yield judge(title, target, [_run(machine, sandbox, command, device, title)])


def _run(
    machine: Machine, sandbox: Sandbox, command: Sequence[str], target: Target, name: str
) -> Run:
    with progress.step(f"{target} {name}"), machine.scratch() as scratch:
        done, seen = run_probe(sandbox, command, target, scratch / "trace", TIMEOUT_SECONDS)
    return Run(f"{name} on {target}", done, seen)
