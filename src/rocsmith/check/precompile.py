"""`precompile`: kernel databases for a subject that the user names."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from rocsmith.check.examining import Examiner, OpenSubject, SubjectRequest
from rocsmith.check.running.kernel_databases import precompile
from rocsmith.check.running.programs import Program
from rocsmith.engine.cache import ResultCache
from rocsmith.errors import UsageError
from rocsmith.libraries.miopen import kdb
from rocsmith.libraries.miopen.library import MIOPEN
from rocsmith.results.delivery import OutputFile
from rocsmith.results.result import Result, TestResults
from rocsmith.results.sections import Precompiled
from rocsmith.spec.workloads import Workload


def precompile_subject(
    examiner: Examiner,
    request: SubjectRequest,
    workloads: Sequence[Workload],
    deliver: Callable[[ResultCache, OutputFile], None],
    timeout: float,
    program: Program | None = None,
) -> Result:
    """Make a database for each target whose workloads pass, and give it to `deliver`."""
    workloads = [workload for workload in workloads if MIOPEN.runs(workload)]
    if not (workloads or program):
        raise UsageError(
            "There is nothing to precompile: a GEMM compiles no kernel.",
            fix="Name a workload for MIOpen, or a command.",
        )

    services, project = examiner.services, examiner.project

    def work(found: OpenSubject) -> Result:
        result = Result(
            request.name,
            found.targets,
            tuple(workloads),
            precompiled=Precompiled(MIOPEN.installation(found.subject).database_folder),
        )
        subject = found.subject
        reported = (subject.as_reported(project.targets, t) for t in found.targets)
        for target in kdb.distinct(reported):
            with services.cache.scratch() as made, services.cache.scratch() as compiled:
                subject = replace(subject, compiler_cache=compiled)
                cases = precompile(
                    services.testbeds,
                    subject,
                    target,
                    workloads,
                    folder=made,
                    timeout=timeout,
                    program=program,
                )
                for database in made.iterdir():
                    file = OutputFile.of(services.cache, "kdb", database)
                    deliver(services.cache, file)
                    result = replace(result, artifacts=(*result.artifacts, file.artifact))
            result = result.joined(TestResults(cases))
        return result

    return examiner.examine(request, work, to_run=True, requires=MIOPEN)
