"""A recipe's tests of code objects that have the interface of rocsmith's own kernels."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from rocsmith.check.running import self_test
from rocsmith.check.workloads import cpu, hardware
from rocsmith.check.workloads.cases import TIMEOUT_SECONDS, judge
from rocsmith.check.workloads.numerics import Computation
from rocsmith.device.testbed import Testbeds
from rocsmith.errors import BuildError
from rocsmith.formats import code_objects
from rocsmith.libraries import registry
from rocsmith.results.cases import Case
from rocsmith.results.verdict import Device
from rocsmith.spec.targets import Target, Targets
from rocsmith.spec.workloads import Workload
from rocsmith.subjects.subject import Subject


def run_modules(
    testbeds: Testbeds,
    subject: Subject,
    target: Target,
    name: str,
    pattern: str,
    *,
    workload: Workload,
    table: Targets,
    device: Device,
) -> Iterator[Case]:
    """Yield one case for each code object, run with the xnack setting that it was built for."""
    if not (paths := subject.tree.glob(pattern)):
        raise BuildError(f'The test {name} runs "{pattern}", which matches no file.')
    failure = self_test.start_failure(testbeds.on(device, subject, target))
    reported = subject.as_reported(table, target)
    for path in map(PurePosixPath, paths):
        codes = code_objects.in_file(subject.tree.host(str(path)), table.by_elf_machine)
        xnack = next((code.xnack for code in codes if code.is_for(reported)), None)
        if device == "gpu" and xnack is not None:
            continue  # A real card has one setting, which the driver chooses.
        if xnack and target.processor.xnack == "never":
            continue
        own = replace(target, xnack=target.xnack if xnack is None else xnack)
        bed = testbeds.on(device, subject, own)
        title = f"{name.partition('.')[0]}.{path.stem}"
        job = Computation(
            target,
            name=title,
            workload=workload,
            library=registry.meant_for(workload)[0],
            timeout=TIMEOUT_SECONDS,
            module=str(path),
        )
        if failure:
            yield failure.case(title, target)
        elif device == "gpu":
            yield hardware.measure(job, bed)
        elif device in {"cpu", "auto"}:
            yield cpu.execute(job, bed)
        else:
            yield judge(title, target, [job.run(bed, "launching")])
