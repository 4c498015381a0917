"""The smoke test: every workload on every target."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Literal

from rocsmith.device import gpu, virtual
from rocsmith.findings import Finding
from rocsmith.roots.machine import Machine
from rocsmith.roots.sandbox import Sandbox
from rocsmith.roots.subject import Subject
from rocsmith.smoke import cpu, hardware
from rocsmith.smoke.cases import TIMEOUT_SECONDS, Case, Run, diagnose, run_case, run_probe
from rocsmith.smoke.numerics import Job
from rocsmith.smoke.order import run_each
from rocsmith.spec.targets import Target
from rocsmith.spec.workloads import Workload

Device = Literal["virtual", "cpu", "gpu"]


def smoke(
    machine: Machine,
    subject: Subject,
    targets: Sequence[Target],
    workloads: Sequence[Workload],
    *,
    device: Device = "virtual",
    kernel_db: bool = True,
    timeout: float = TIMEOUT_SECONDS,
) -> tuple[Case, ...]:
    """Without `kernel_db`, every kernel must compile."""
    with machine.scratch() as compiled:
        # Workloads have kernels in common. This cache starts empty and is below MIOpen, so the
        # subject still compiles each kernel once, and each case still counts its own.
        if not subject.compiler_cache:
            subject = replace(subject, compiler_cache=compiled)
        sandboxes = {str(each): on_device(machine, subject, each, device) for each in targets}
        if not kernel_db:
            sandboxes = {k: virtual.without_kernel_db(v, subject) for k, v in sandboxes.items()}

        def run(target: Target, workload: Workload) -> list[Case]:
            sandbox = sandboxes[str(target)]
            if device == "virtual":
                return [run_case(machine, subject, sandbox, target, workload, timeout)]
            job = Job(machine, subject, target, workload.name, workload, timeout)
            return (
                cpu.execute(job, sandbox) if device == "cpu" else [hardware.measure(job, sandbox)]
            )

        cases = chain.from_iterable(run_each(machine, run, targets, workloads))
    return tuple(cases if kernel_db else map(_with_no_kernel_db, cases))


def _with_no_kernel_db(case: Case) -> Case:
    findings = tuple(each for each in case.findings if each.code != "system-db-missing")
    return replace(case, kernel_db=False, findings=findings)


def default_workloads(device: Device) -> str:
    return "default" if device == "virtual" else "numerics"


def on_device(machine: Machine, subject: Subject, target: Target, device: Device) -> Sandbox:
    if device == "gpu":
        return gpu.with_target(gpu.find(), target.name).show_in(
            virtual.with_probe(machine, subject)
        )
    return virtual.with_device(machine, subject, target.as_sold())


def check_real_runtime(machine: Machine, subject: Subject, target: Target) -> tuple[Finding, ...]:
    """The virtual device hides faults of the real runtime, so start that as far as "no device"."""
    with machine.scratch() as scratch:
        sandbox = virtual.with_probe(machine, subject)
        command = virtual.probe_command(subject, None)
        done, seen = run_probe(sandbox, command, target, scratch / "trace", TIMEOUT_SECONDS)
    return tuple(
        replace(found, target=None, message=f"With the real HIP runtime: {found.message}")
        for found in diagnose(Run("", done, seen), target)
    )
