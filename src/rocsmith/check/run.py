"""`run`: a program in a subject that the user names, once for each target."""

import io
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path

from rocsmith.check.examining import Examiner, OpenSubject, SubjectRequest
from rocsmith.check.running.programs import Program, run_program
from rocsmith.check.running.usage import used_by
from rocsmith.formats.pasted import Pasted
from rocsmith.formats.tree import Tree
from rocsmith.libraries.mentions import Mentions
from rocsmith.results.cases import Case
from rocsmith.results.result import Result, TestResults
from rocsmith.results.verdict import Device
from rocsmith.spec.targets import Target
from rocsmith.spec.workloads import Workload
from rocsmith.subjects.working_folder import WORKING_FOLDER

OUTPUT = "program-output"
"""The folder below --out that has each target's $ROCSMITH_OUT."""


def output_name(target: str) -> str:
    return f"{OUTPUT}/{target.replace(':', '-')}"


def run_in_subject(
    examiner: Examiner,
    request: SubjectRequest,
    program: Program,
    device: Device,
    output: Callable[[Sequence[str]], AbstractContextManager[Sequence[Path]]],
) -> Result:
    """Run a program on each target.

    `output` gives an empty folder for each name below --out, and keeps what is written there.
    """
    services = examiner.services
    request = examiner.for_this_gpu(request) if device == "gpu" else request

    def work(found: OpenSubject) -> Result:
        names = [output_name(str(target)) for target in found.targets]
        with services.cache.scratch() as compiled, output(names) as folders:
            folder_of = dict(zip(found.targets, folders, strict=True))
            subject = replace(found.watched, compiler_cache=compiled)

            def run(target: Target) -> Case:
                bed = services.testbeds.behind(request.beside).on(device, subject, target)
                return run_program(bed, program, device, folder_of[target])

            cases = tuple(services.pool.map(run, found.targets))
        mounts = {WORKING_FOLDER: program.folder} if program.folder else {}
        files = Tree(subject.tree.top, {**subject.tree.mounts, **mounts})
        result = Result(
            request.name,
            found.targets,
            workloads=logged_workloads(cases),
            tested=TestResults(
                findings=found.audit.damage() if found.subject.layers else (),
                coverage=used_by(cases, files),
            ),
        )
        return result.joined(TestResults.asking(device, found.targets, cases))

    return examiner.examine(request, work, to_run=True)


def logged_workloads(cases: Sequence[Case]) -> tuple[Workload, ...]:
    """Return the workloads that the cases' logs mention, apart from GEMMs."""
    mentions = Mentions()
    for case in cases:
        for window in Pasted(io.BytesIO(case.log.encode(errors="replace"))).windows():
            mentions.read(window)
    distinct = dict.fromkeys(mentions.workloads().values())
    return tuple(workload for workload in distinct if workload.op != "gemm")
