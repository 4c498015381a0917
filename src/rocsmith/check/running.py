"""`run`: a program in a subject that the user names, once for each target."""

import io
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rocsmith.check.checks import examine, for_this_gpu
from rocsmith.check.subjects import OpenSubject, SubjectRequest
from rocsmith.formats.pasted import Pasted
from rocsmith.formats.tree import Tree, remove
from rocsmith.mentions.reading import Mentions
from rocsmith.release.usage import used_by
from rocsmith.results.cases import Case
from rocsmith.results.result import Result, TestResults
from rocsmith.results.verdict import Device
from rocsmith.roots.working_folder import WORKING_FOLDER
from rocsmith.services import Services
from rocsmith.smoke.programs import Program, run_program
from rocsmith.spec.project import Project
from rocsmith.spec.targets import Target
from rocsmith.spec.workloads import Workload

OUTPUT = "program-output"
"""The folder below --out that has each target's $ROCSMITH_OUT."""


def run_in_subject(
    services: Services,
    project: Project,
    choice: SubjectRequest,
    program: Program,
    device: Device,
    out: Path,
) -> Result:
    choice = for_this_gpu(project, choice) if device == "gpu" else choice

    def work(found: OpenSubject) -> Result:
        with services.cache.scratch() as compiled:
            subject = replace(found.watched, compiler_cache=compiled)

            def run(target: Target) -> Case:
                remove(own := out / OUTPUT / str(target).replace(":", "-"))
                own.mkdir(parents=True)
                bed = services.testbeds.on(device, subject, target)
                return run_program(bed, program, device, own.resolve())

            cases = tuple(services.pool.map(run, found.targets))
        mounts = {WORKING_FOLDER: program.folder} if program.folder else {}
        files = Tree(subject.tree.top, {**subject.tree.mounts, **mounts})
        result = Result(
            choice.name,
            found.targets,
            given_to_miopen(cases),
            TestResults(
                findings=found.audit.damage() if found.subject.layers else (),
                coverage=used_by(cases, files),
            ),
        )
        return result.joined(TestResults.asking(device, found.targets, cases))

    return examine(services, project, choice, work, to_run=True)


def given_to_miopen(cases: Sequence[Case]) -> tuple[Workload, ...]:
    mentions = Mentions()
    for case in cases:
        for window in Pasted(io.BytesIO(case.log.encode(errors="replace"))).windows():
            mentions.read(window)
    return tuple(dict.fromkeys(e for e in mentions.workloads().values() if e.op != "gemm"))
