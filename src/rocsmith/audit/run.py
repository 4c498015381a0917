"""The audit: every check, on one subject."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rocsmith.audit import device_code, linking, system
from rocsmith.audit.device_code import Coverage
from rocsmith.errors import UsageError
from rocsmith.findings import Finding, finding, ranked
from rocsmith.miopen import compiler_checks, database_checks, model_checks
from rocsmith.miopen.paths import database_folder
from rocsmith.roots.scope import Scope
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
        folders.append(database_folder(subject))
        findings += [
            *compiler_checks.check(scope),
            *model_checks.check(scope),
            *database_checks.check(scope),
        ]
    findings += [
        *system.pointers(subject, folders),
        *system.override(subject),
        *system.releases(subject),
    ]
    return Audit(ranked(findings), tuple(code.coverage for code in surveyed))


def audit_databases(
    subject: Subject, table: Targets, targets: Sequence[Target]
) -> tuple[Finding, ...]:
    """Check the databases alone. A smoke test needs this, as MIOpen uses a stale one silently."""
    return ranked(database_checks.check(Scope(subject, table, tuple(targets))))


def claimed_targets(subject: Subject, table: Targets) -> tuple[Target, ...]:
    """Return the targets of rocBLAS's Tensile files, or else of any library's code."""
    surveyed = device_code.survey(subject)
    needed = [code for code in surveyed if code.severity == "error"] or surveyed
    files = (name for code in needed for name in code.tensile_files)
    names = {found for name in files for found in re.findall(r"gfx[0-9a-f]+", name)}
    names = names or {each.name for code in needed for bundle in code.bundles for each in bundle}
    return tuple(
        table.named(name)
        for name, processor in table.processors.items()
        if processor.cards and names & {name, processor.generic}
    )


def unclaimed(coverage: Sequence[Coverage], targets: Sequence[Target]) -> Iterator[Finding]:
    """Yield a note for targets that were left out of the audit only for lack of Tensile files."""
    audited = {target.name for target in targets}
    for each in (each for each in coverage if each.tensile is not None):
        names = dict.fromkeys(target.partition(":")[0] for target in each.targets)
        if others := [name for name in names if name not in audited]:
            detail = (
                f"{each.library} has code but no files for {' '.join(others)}, which were skipped. "
                "This is expected if each target has a package of its own."
            )
            yield finding("tensile-library-missing", detail, severity="note")
