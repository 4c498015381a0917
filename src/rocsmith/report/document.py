"""The model of report.json. Its JSON Schema and the other reports are made from this model."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from rocsmith.findings import Finding
from rocsmith.libraries.miopen import kdb
from rocsmith.report.logs import log_paths
from rocsmith.results.cases import Case
from rocsmith.results.coverage import Coverage
from rocsmith.results.result import Result
from rocsmith.results.sections import (
    Artifact,
    Audited,
    Built,
    CardSupport,
    PlannedBuild,
    RecipeVersion,
    Slimmed,
)
from rocsmith.spec.recipe import Limit
from rocsmith.spec.targets import Target
from rocsmith.spec.workloads import Workload

SCHEMA: Literal[1] = 1


def dumps(content: Mapping[str, Any]) -> str:
    """Return the text of a command's JSON document, which starts with the schema's number."""
    return json.dumps({"schema": SCHEMA, **content}, indent=1) + "\n"


class ReportModel(BaseModel):
    # Most commands write no report, and need not wait for its validator to be built.
    model_config = ConfigDict(frozen=True, defer_build=True, ser_json_inf_nan="constants")


class ReportTarget(ReportModel):
    name: str
    id: str = Field(description="The name with its sramecc and xnack settings.")
    wave: int
    compute_units: int | None
    products: tuple[str, ...]
    database: str | None = Field(description="The stem of MIOpen's database files for this card.")

    @classmethod
    def of(cls, target: Target) -> Self:
        return cls(
            name=target.name,
            id=target.id,
            wave=target.processor.wave,
            compute_units=target.compute_units,
            products=target.card.products if target.card else (),
            database=kdb.card_id(target) if target.card else None,
        )


class ReportRepair(ReportModel):
    recipe: str
    cures: str = Field(description="The code of a finding.")
    why: str
    targets: tuple[str, ...]


class ReportError(ReportModel):
    message: str


class ReportSizes(ReportModel):
    before: int
    after: int


class Report(ReportModel):
    """report.json of rocsmith. Later versions may add keys, so readers must ignore unknown ones."""

    version: Literal[1] = Field(alias="schema")
    subject: str
    status: Literal["pass", "fail", "not-run", "error"]
    evidence: tuple[str, ...] = Field(description="What was run and what was not, as sentences.")
    findings: tuple[Finding, ...] = Field(description="The most likely cause comes first.")
    cases: tuple[Case, ...] = Field(
        description="Each case's log is a path below the report's folder."
    )
    workloads: tuple[Workload, ...]
    targets: tuple[ReportTarget, ...]
    builds: tuple[PlannedBuild, ...]
    components: tuple[RecipeVersion, ...] = Field((), description="From release: the recipes.")
    repairs: tuple[ReportRepair, ...]
    limits: tuple[Limit, ...]
    libraries: tuple[Coverage, ...]
    cards: tuple[CardSupport, ...] = Field(
        (), description="From audit: the libraries that stop each card."
    )
    unjudged: tuple[str, ...] = Field((), description="Files that could not be read.")
    packages: tuple[str, ...] = Field((), description="What apt took for --base debian:SUITE.")
    artifacts: tuple[Artifact, ...]
    error: ReportError | None = Field(None, description="Why the command stopped before a verdict.")
    changes: dict[str, list[str]] | None = Field(None, description="What differs from --baseline.")
    sizes: ReportSizes | None = Field(None, description="From slim: bytes of files, unpacked.")
    slimmed: Slimmed | None = None

    @classmethod
    def of(cls, result: Result) -> Self:
        built = result.built or Built()
        audited = result.audited or Audited()
        slimmed = result.slimmed
        changes = None
        if result.changes is not None:
            changes = {heading: list(lines) for heading, lines in result.changes.items()}
        return cls(
            schema=SCHEMA,
            subject=result.subject,
            status=result.status,
            evidence=tuple(result.evidence),
            findings=result.findings,
            cases=tuple(
                replace(case, log=path)
                for case, path in zip(result.cases, log_paths(result), strict=True)
            ),
            workloads=result.workloads,
            targets=tuple(ReportTarget.of(target) for target in result.targets),
            builds=built.builds,
            components=built.components,
            repairs=tuple(
                ReportRepair(
                    recipe=recipe, cures=repair.cures, why=repair.why, targets=repair.targets
                )
                for recipe, repair in built.repairs
            ),
            limits=built.limits,
            libraries=result.tested.coverage,
            cards=audited.cards,
            unjudged=audited.unjudged,
            packages=result.packages,
            artifacts=result.artifacts,
            error=ReportError(message=result.error) if result.error else None,
            changes=changes,
            sizes=ReportSizes(before=slimmed.before, after=slimmed.after) if slimmed else None,
            slimmed=slimmed,
        )

    @classmethod
    def of_error(cls, subject: str, message: str) -> Self:
        """Return the report of a command that stopped before it had a result."""
        return cls.of(Result(subject, error=message)).model_copy(update={"status": "error"})

    def content(self) -> dict[str, Any]:
        """Return the JSON document. It has no key for a section that does not apply."""
        absent = {name for name, value in self if value is None}
        return self.model_dump(mode="json", by_alias=True, exclude=absent)
