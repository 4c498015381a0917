"""The audit: every check, on one subject."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from rocsmith.check.audit import device_code, linking, system
from rocsmith.check.audit.selection import Examined, examined
from rocsmith.check.audit.survey import Survey, survey
from rocsmith.errors import UsageError
from rocsmith.findings import Finding, finding, ranked
from rocsmith.libraries import registry
from rocsmith.results.coverage import Coverage
from rocsmith.results.sections import CardSupport
from rocsmith.spec.targets import Target, Targets, advised
from rocsmith.subjects.scope import Scope
from rocsmith.subjects.subject import Subject


@dataclass(frozen=True)
class Audit:
    """A subject that has been searched, and is ready to be judged for some targets."""

    subject: Subject
    table: Targets

    @functools.cached_property
    def binaries(self) -> Examined:
        return examined(self.subject)

    @functools.cached_property
    def surveyed(self) -> Survey:
        return survey(self.subject, self.table, self.binaries)

    @property
    def is_empty(self) -> bool:
        return not (self.binaries.libraries or self.surveyed.code or self.surveyed.damaged)

    def require_content(self) -> None:
        if self.is_empty and self.subject.layers:
            raise UsageError(
                f"{self.subject.name} adds nothing to check: it has no device code, nothing that "
                "needs ROCm, and no file that a ROCm library of its base loads.",
                fix="To check the base, name it as the subject.",
            )
        if self.is_empty:
            raise UsageError(
                f"{self.subject.name} has no ROCm library and no device code.",
                fix="Name its prefix, or name the root that has the libraries with --base.",
            )

    @property
    def coverage(self) -> tuple[Coverage, ...]:
        return tuple(code.coverage for code in self.surveyed.code)

    @functools.cached_property
    def cards(self) -> tuple[CardSupport, ...]:
        return tuple(device_code.card_support(self.table, self.surveyed, self.subject.served))

    @property
    def default_targets(self) -> tuple[Target, ...]:
        """The cards for which every library has code, or else those that lack the least."""
        cards = [card for card in self.cards if card.target not in self.subject.served]
        lacks = {}
        for card in cards:
            libraries = device_code.stoppers(self.surveyed, self.table.named(card.target))
            lacks[card.target] = (len(libraries), len(card.stopped_by))
        fewest = min(lacks.values(), default=None)
        return tuple(self.table.named(name) for name, count in lacks.items() if count == fewest)

    def findings(self, targets: Sequence[Target]) -> tuple[Finding, ...]:
        self.require_content()
        subject = self.subject
        coded = tuple(self.table.as_reported(target, {}, subject.served) for target in targets)
        scope = Scope(subject, self.table, coded)
        folders = [f for code in self.surveyed.code if code.tensile for f in code.tensile.folders]
        found = [*device_code.damage(self.surveyed.damaged), *linking.check(subject, self.binaries)]
        found += device_code.check(scope, self.surveyed)
        found += device_code.unreadable_bundles(subject, self.surveyed)
        examined_paths = {subject.tree.resolve(binary.path) for binary in self.binaries.libraries}
        for library in registry.LIBRARIES:
            if (path := library.find(subject)) and path in examined_paths:
                folders += library.data_folders(subject)
                in_base = not subject.is_own(path)
                found += (replace(fault, in_base=in_base) for fault in library.audit(scope))
        found += [*system.pointers(subject, folders), *system.override(subject)]
        found += system.served(subject, targets)
        found += system.releases(subject, self.binaries.libraries)
        return ranked(advised(f, self.table.processors.get(f.target or "")) for f in found)

    def damage(self) -> tuple[Finding, ...]:
        """Return the damage that makes running the subject pointless."""
        return tuple(f for f in device_code.damage(self.surveyed.damaged) if f.severity == "error")

    def database_findings(self, targets: Sequence[Target]) -> tuple[Finding, ...]:
        """Check only the databases, for a smoke test. A library uses a stale one silently."""
        scope = Scope(self.subject, self.table, tuple(targets))
        libraries = registry.installed_in(self.subject)
        return ranked(found for library in libraries for found in library.audit_databases(scope))

    def unclaimed(self) -> Iterator[Finding]:
        """Yield a note for targets that lack only their Tensile files."""
        for covered in self.coverage:
            if covered.tensile is None:
                continue
            names = dict.fromkeys(target.partition(":")[0] for target in covered.targets)
            if others := [name for name in names if name not in covered.tensile]:
                detail = (
                    f"{covered.library} has code but no files for {' '.join(others)}, which were "
                    "skipped. This is expected if each target has a package of its own."
                )
                yield finding("tensile-library-missing", detail, severity="note")
