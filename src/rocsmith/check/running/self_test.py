"""Starting a subject's HIP runtime on the virtual GPU, and testing its copies and fills.

The virtual GPU has shortcuts for the runtime's copy and fill kernels. If a runtime changed what
their arguments mean, every result would be wrong, and the fault would be rocsmith's.
"""

import posixpath
from collections.abc import Iterable
from dataclasses import dataclass, replace

from rocsmith.check.running.diagnosis import OUR_GAP, Run, ending, unmodelled
from rocsmith.device import limits, probe
from rocsmith.device.observed import Trace
from rocsmith.device.testbed import Testbed
from rocsmith.device.virtual import Level
from rocsmith.errors import MachineError
from rocsmith.findings import Finding, errors_in, finding, in_log
from rocsmith.libraries import registry
from rocsmith.results.cases import Case
from rocsmith.spec.targets import OVERRIDE, Target, overriding_name

_TIMEOUT_SECONDS = 300
_HIDE_DEVICES = ("CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES")


@dataclass(frozen=True)
class StartFailure:
    """A runtime that does not start on a target. That is the subject's fault."""

    findings: tuple[Finding, ...]
    log: str

    def case(self, name: str, target: Target) -> Case:
        return Case(name, target.name, device=str(target), findings=self.findings, log=self.log)


def start_failure(bed: Testbed, library: str | None = None) -> StartFailure | None:
    """Run the self-test, and raise MachineError if the runtime starts but fails it.

    `library` is the runtime to test. The default is the subject's own.
    """
    target, library = bed.target, library or registry.runtime_loader(bed.subject)
    if not (library and bed.virtual_gpu):
        return None
    variables = {k: v for k, v in bed.sandbox.environment.items() if k not in _HIDE_DEVICES}
    bed = replace(bed, sandbox=replace(bed.sandbox, environment=variables))
    done, seen = bed.with_gpu(level=Level.RECORD).run(
        probe.self_test_command(library), timeout=_TIMEOUT_SECONDS
    )
    if seen.finished:
        return None
    if seen.started or unmodelled(Run("the self-test", done, seen)):
        limits.blame_address_limit("The virtual GPU's self-test failed.")
        lacking = f"It asked for the file {seen.missing_file}. " if seen.missing_file else ""
        raise _unsupported(bed, f"{lacking}{ending(done)}")
    found = [
        fault for fault in in_log(done.output, target=target.name) if fault.severity == "error"
    ]
    if OVERRIDE in variables and not overriding_name(variables[OVERRIDE]):
        detail = f'It is "{variables[OVERRIDE]}".'
        found.insert(0, finding("gfx-override-invalid", detail, target=target.name))
    if not errors_in(found):
        limits.blame_address_limit("The HIP runtime did not start.")
        found.append(finding("runtime-start-failed", ending(done), target=target.name))
    return StartFailure(tuple(found), f"== starting the runtime on {target}\n{done.output}")


def check_runtimes(bed: Testbed, seen: Trace, tested: Iterable[str]) -> None:
    """Run the self-test on each untested runtime that a program loaded, with its variables."""
    done = set(tested)
    for libraries, variables in seen.runtimes.items():
        for path in libraries:
            is_new = posixpath.basename(path).startswith("libamdhip64") and path not in done
            if is_new and seen.launches:
                done.add(path)
                folders = ":".join(dict.fromkeys(map(posixpath.dirname, libraries)))
                own = bed.setting({**variables, "LD_LIBRARY_PATH": folders})
                if failure := start_failure(own, path):
                    raise _unsupported(bed, f"{path} does not start alone.\n{failure.log}")


def _unsupported(bed: Testbed, detail: str) -> MachineError:
    return MachineError(
        f"The HIP runtime of {bed.subject.name} fails the virtual GPU's self-test of copies and "
        f"fills on {bed.target}. {detail}",
        fix=OUR_GAP,
    )
