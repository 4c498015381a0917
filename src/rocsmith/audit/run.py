"""The audit: every check, on one subject."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rocsmith.audit import compiler, databases, device_code, heuristics, linking, system
from rocsmith.audit.device_code import Coverage
from rocsmith.audit.scope import Scope
from rocsmith.errors import UsageError
from rocsmith.findings import Finding, finding, ranked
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
    """Those that rocBLAS has any Tensile file for, or else those that any library has code for."""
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
    """A note of the targets that only their Tensile files kept out of an audit."""
    audited = {target.name for target in targets}
    for each in (each for each in coverage if each.tensile is not None):
        names = dict.fromkeys(target.partition(":")[0] for target in each.targets)
        if others := [name for name in names if name not in audited]:
            detail = (
                f"{each.library} has code but no files for {' '.join(others)}, which were skipped. "
                "That is as it should be if each target has a package of its own."
            )
            yield finding("tensile-library-missing", detail, severity="note")
