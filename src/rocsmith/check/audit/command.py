"""`audit`: what will break in a subject, found by reading its files."""

from rocsmith import progress
from rocsmith.check.audit.declared import declared_targets
from rocsmith.check.examining import Examiner, OpenSubject, SubjectRequest
from rocsmith.results.result import Result, TestResults
from rocsmith.results.sections import Audited


def audit_subject(examiner: Examiner, request: SubjectRequest) -> Result:
    def work(found: OpenSubject) -> Result:
        audit = found.audit
        with progress.step(f"Audit {request.name}"):
            findings = (*audit.findings(found.targets), *declared_targets(audit, request.subject))
        if request.targets.is_default:
            findings += tuple(audit.unclaimed())
        return Result(
            request.name,
            found.targets,
            tested=TestResults(findings=findings, coverage=audit.coverage),
            audited=Audited(audit.cards, tuple(found.subject.contents.unjudged)),
        )

    return examiner.examine(request, work, to_run=False)
