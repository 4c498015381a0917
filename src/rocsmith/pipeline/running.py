"""`run`: a program in a subject that the user names, once for each target."""

import io
import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from rocsmith.audit.device_code import Coverage, coverage_of
from rocsmith.formats.tree import Tree, remove
from rocsmith.pipeline.checks import examine, for_this_gpu
from rocsmith.pipeline.result import Result, Tested
from rocsmith.pipeline.subjects import Choice, Opened
from rocsmith.roots.machine import Machine
from rocsmith.roots.working_folder import WORKING_FOLDER
from rocsmith.smoke.cases import Case
from rocsmith.smoke.programs import Program, run_program
from rocsmith.smoke.suite import Device, testbed
from rocsmith.spec.mentions import Mentions
from rocsmith.spec.pasted import Pasted
from rocsmith.spec.project import Project
from rocsmith.spec.targets import Target
from rocsmith.spec.workloads import Workload

OUTPUT = "program-output"
"""Below --out. It has each target's $ROCSMITH_OUT."""


def run_in_subject(
    machine: Machine, project: Project, choice: Choice, program: Program, device: Device, out: Path
) -> Result:
    choice = for_this_gpu(project, choice) if device == "gpu" else choice

    def work(found: Opened) -> Result:
        with machine.scratch() as compiled:
            subject = replace(found.subject, compiler_cache=compiled)

            def run(target: Target) -> Case:
                remove(own := out / OUTPUT / str(target).replace(":", "-"))
                own.mkdir(parents=True)
                bed = testbed(machine, subject, target, device)
                return run_program(bed, program, on_cpu=device == "cpu", out=own.resolve())

            cases = tuple(machine.map(run, found.targets))
        mounts = {WORKING_FOLDER: program.folder} if program.folder else {}
        files = Tree(subject.tree.top, {**subject.tree.mounts, **mounts})
        result = Result(
            choice.name, found.targets, given_to_miopen(cases), coverage=tuple(_used(files, cases))
        )
        return result.joined(Tested.asking(device, found.targets, cases))

    return examine(machine, project, choice, work, to_run=True)


def given_to_miopen(cases: Sequence[Case]) -> tuple[Workload, ...]:
    mentions = Mentions()
    for case in cases:
        for window in Pasted(io.BytesIO(case.log.encode(errors="replace"))).windows():
            mentions.read(window)
    return tuple(dict.fromkeys(mentions.workloads().values()))


def _used(files: Tree, cases: Sequence[Case]) -> Iterator[Coverage]:
    launchers = {path for case in cases for path in case.launchers}
    for path in sorted({path for case in cases for path in case.libraries}, key=posixpath.basename):
        yield coverage_of(files, path, "launched" if path in launchers else "loaded")
