"""The smoke test: every workload on every target."""

from collections.abc import Sequence
from dataclasses import replace

from rocsmith.device import virtual
from rocsmith.findings import Finding
from rocsmith.roots.machine import Machine
from rocsmith.roots.subject import Subject
from rocsmith.smoke.cases import TIMEOUT_SECONDS, Case, Run, diagnose, run_case, run_probe
from rocsmith.spec.targets import Target
from rocsmith.spec.workloads import Workload


def smoke(
    machine: Machine,
    subject: Subject,
    targets: Sequence[Target],
    workloads: Sequence[Workload],
    *,
    kernel_db: bool = True,
    timeout: float = TIMEOUT_SECONDS,
) -> tuple[Case, ...]:
    """Run workloads on the virtual device. Without `kernel_db`, every kernel must compile."""
    with machine.scratch() as compiled:
        sandboxes = {}
        for target in targets:
            sandbox = virtual.with_device(machine, subject, target.as_sold())
            # Workloads have kernels in common. This cache starts empty and is below MIOpen, so
            # the subject still compiles each kernel once, and each case still counts its own.
            sandbox = sandbox.bind(compiled, "/tmp/comgr", writable=True)
            sandbox = sandbox.setting({"AMD_COMGR_CACHE_DIR": "/tmp/comgr"})
            sandboxes[str(target)] = (
                sandbox if kernel_db else sandbox.hiding(subject.databases, "*.kdb")
            )

        def run(task: tuple[Target, Workload]) -> Case:
            case = run_case(machine, subject, sandboxes[str(task[0])], *task, timeout)
            if kernel_db:
                return case
            findings = tuple(each for each in case.findings if each.code != "system-db-missing")
            return replace(case, kernel_db=False, findings=findings)

        return tuple(machine.map(run, [(t, w) for t in targets for w in workloads]))


def check_real_runtime(machine: Machine, subject: Subject, target: Target) -> tuple[Finding, ...]:
    """The virtual device hides faults of the real runtime, so start that as far as "no device"."""
    with machine.scratch() as scratch:
        sandbox, command = (
            virtual.with_probe(machine, subject),
            virtual.probe_command(subject, None),
        )
        done, seen = run_probe(sandbox, command, target, scratch / "trace", TIMEOUT_SECONDS)
    return tuple(
        replace(found, target=None, message=f"With the real HIP runtime: {found.message}")
        for found in diagnose(Run("", done, seen), target)
    )
