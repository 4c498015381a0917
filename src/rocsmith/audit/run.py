"""The audit: every check, on one subject."""

from collections.abc import Sequence
from dataclasses import dataclass

from rocsmith.audit import compiler, databases, device_code, heuristics, linking, system
from rocsmith.audit.device_code import Coverage
from rocsmith.audit.scope import Scope
from rocsmith.errors import UsageError
from rocsmith.findings import Finding, ranked
from rocsmith.roots.subject import Subject
from rocsmith.spec.targets import Target, Targets


@dataclass(frozen=True)
class Audit:
    findings: tuple[Finding, ...]
    coverage: tuple[Coverage, ...]


def audit(subject: Subject, table: Targets, targets: Sequence[Target]) -> Audit:
    if not subject.libraries:
        raise UsageError(
            f"{subject.name} has no ROCm library.",
            fix="Name its prefix, or name the root that has the libraries with --base.",
        )
    scope, surveyed = Scope(subject, table, tuple(targets)), device_code.survey(subject)
    folders = [code.tensile_folder for code in surveyed if code.tensile_folder]
    findings = [*linking.check(scope), *device_code.check(scope, surveyed)]
    if subject.found_miopen:
        folders.append(subject.databases)
        findings += [*compiler.check(scope), *heuristics.check(scope), *databases.check(scope)]
    findings += [
        *system.pointers(subject, folders),
        *system.override(subject),
        *system.releases(subject),
    ]
    return Audit(ranked(findings), tuple(code.coverage for code in surveyed))


def audit_databases(
    subject: Subject, table: Targets, targets: Sequence[Target]
) -> tuple[Finding, ...]:
    """The part that a smoke test needs too: MIOpen uses a stale database without a word."""
    return ranked(databases.check(Scope(subject, table, tuple(targets))))


def claimed_targets(subject: Subject, table: Targets) -> tuple[Target, ...]:
    """Those that rocBLAS has Tensile files for, or else those that any library has code for."""
    needed = [code.coverage for code in device_code.survey(subject) if code.severity == "error"]
    ids = [name for each in needed for name in each.tensile or ()]
    ids = ids or [name for each in needed for name in (*each.targets, *each.partial)]
    names = {each.partition(":")[0] for each in ids}
    return tuple(
        table.named(name)
        for name, processor in table.processors.items()
        if processor.cards and names & {name, processor.generic}
    )
